-- The dK-2 series: edges by the degrees of their two ends.
SELECT
    CAST(degree_low AS BIGINT) AS degree_a,
    CAST(degree_high AS BIGINT) AS degree_b,
    count(*) AS edges
FROM {arcs} AS arcs
GROUP BY degree_low, degree_high
ORDER BY 2, 1
