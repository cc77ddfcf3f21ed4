-- The dK-2 series: edges by the degrees of their two ends.
SELECT
    least(a.degree, b.degree) AS degree_a,
    greatest(a.degree, b.degree) AS degree_b,
    count(*) AS edges
FROM {edges} AS edge
JOIN {nodes} AS a ON a.id = edge.src
JOIN {nodes} AS b ON b.id = edge.dst
GROUP BY 1, 2
ORDER BY 2, 1
