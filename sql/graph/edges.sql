-- The simple undirected graph. All rows of one unordered pair, the protected unit, become one
-- edge. `<>` also leaves out NULLs. least() and greatest() would ignore a column's collation.
SELECT DISTINCT
    CASE WHEN src < dst THEN src ELSE dst END AS src,
    CASE WHEN src < dst THEN dst ELSE src END AS dst
FROM {source}
WHERE src <> dst
