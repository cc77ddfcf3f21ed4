-- Triangles by the two lowest degrees among their corners. Each is found once, at its lowest.
SELECT
    CAST(lower_side.degree_low AS BIGINT) AS degree_min,
    CAST(lower_side.degree_high AS BIGINT) AS degree_mid,
    count(*) AS triangles
FROM {arcs} AS lower_side
JOIN {arcs} AS upper_side ON upper_side.low = lower_side.high
WHERE EXISTS (
    SELECT 1
    FROM {arcs} AS long_side
    WHERE long_side.low = lower_side.low AND long_side.high = upper_side.high
)
GROUP BY lower_side.degree_low, lower_side.degree_high
ORDER BY 2, 1
