-- Each node with the first listed group among its own rows of the node table, if it has any.
-- The join takes the edges' collation, so it does not matter which spelling of an id they kept.
SELECT node.id, min(listed.label) AS label
FROM ({nodes}) AS node
JOIN {listed} AS listed ON CAST(node.id AS VARCHAR) = listed.id
WHERE listed.label >= 0
GROUP BY node.id
