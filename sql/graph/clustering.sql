-- The sum of the nodes' clustering, where a node gives each triangle's part to the edge opposite,
-- and no edge holds more than {most}. A whole node is {whole}, and parts are rounded down.
WITH corners AS (
    SELECT
        CASE WHEN corner = 0 THEN lower_side.high ELSE lower_side.low END AS first,
        CASE WHEN corner = 2 THEN lower_side.high ELSE upper_side.high END AS second,
        CAST(CASE corner
            WHEN 0 THEN lower_side.degree_low
            WHEN 1 THEN lower_side.degree_high
            ELSE upper_side.degree_high
        END AS DOUBLE) AS degree
    FROM {arcs} AS lower_side
    JOIN {arcs} AS upper_side ON upper_side.low = lower_side.high
    JOIN {arcs} AS long_side ON long_side.low = lower_side.low AND long_side.high = upper_side.high
    CROSS JOIN (SELECT 0 AS corner UNION ALL SELECT 1 UNION ALL SELECT 2) AS three
),
loads AS (
    SELECT sum(CAST(floor({whole} / (degree * (degree - 1) / 2)) AS BIGINT)) AS held
    FROM corners
    GROUP BY first, second
)
SELECT CAST(coalesce(sum(least(held, {most})), 0) AS BIGINT) AS clustering FROM loads
