-- The dK-2 series of the ties in each band of weights.
SELECT
    a.degree AS first,
    b.degree AS second,
    {band} AS band,
    CAST(sum(halves) AS BIGINT) AS halves
FROM {ties} AS tie
JOIN {nodes} AS a ON a.id = tie.src
JOIN {nodes} AS b ON b.id = tie.dst
GROUP BY ALL
