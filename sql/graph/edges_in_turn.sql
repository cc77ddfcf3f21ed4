-- The edges in a random order, which is the same for any two of them whatever else is in the
-- graph: that of their marks, and then of their ids as text.
WITH placed AS MATERIALIZED (
    SELECT id, CAST(row_number() OVER (ORDER BY CAST(id AS VARCHAR)) - 1 AS INTEGER) AS place
    FROM ({nodes})
)
SELECT least(a.place, b.place) AS first, greatest(a.place, b.place) AS second
FROM {edges} AS edge
JOIN placed AS a ON a.id = edge.src
JOIN placed AS b ON b.id = edge.dst
ORDER BY edge.mark, first, second
