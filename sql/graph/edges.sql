-- The simple undirected graph. All rows of one unordered pair, the protected unit, become one
-- edge. The comparison also leaves out NULLs.
SELECT DISTINCT least(src, dst) AS src, greatest(src, dst) AS dst
FROM (SELECT {src} AS src, {dst} AS dst FROM {source}) AS pairs
WHERE src <> dst
