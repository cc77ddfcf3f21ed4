-- Points in each occupied block of a grid, whose side is a power of two: nothing rounds.
-- The remainder changes no number. It shows DuckDB their range, so that it can count in an array.
SELECT
    CAST(floor(u * {side}) * {side} + floor(v * {side}) AS BIGINT) % {blocks} AS block,
    {count} AS points
FROM {points} AS points
GROUP BY 1
