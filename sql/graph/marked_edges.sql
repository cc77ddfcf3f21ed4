-- The edges of edges.sql, each with a keyed hash of its own rows' ids. A node's hash would not do:
-- a collation may join several spellings of its id, and any row may supply the one that is kept.
SELECT
    CASE WHEN src < dst THEN src ELSE dst END AS src,
    CASE WHEN src < dst THEN dst ELSE src END AS dst,
    min(hash(xor(
        {src_mark},
        {dst_mark}
    ))) AS mark
FROM {source}
WHERE src <> dst
GROUP BY 1, 2
