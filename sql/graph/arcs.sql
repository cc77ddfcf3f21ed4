-- Each edge, pointing to its end of higher degree. No node then has more than √(2m) arcs
-- leaving it, so a hub does not make the search for triangles quadratic.
WITH ranked AS (
    SELECT id, degree, CAST(row_number() OVER (ORDER BY degree, id) AS INTEGER) AS place
    FROM {nodes}
)
SELECT
    least(a.place, b.place) AS low,
    greatest(a.place, b.place) AS high,
    CAST(least(a.degree, b.degree) AS INTEGER) AS degree_low,
    CAST(greatest(a.degree, b.degree) AS INTEGER) AS degree_high
FROM {edges} AS edge
JOIN ranked AS a ON a.id = edge.src
JOIN ranked AS b ON b.id = edge.dst
