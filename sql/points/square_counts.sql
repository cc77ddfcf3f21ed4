-- Points per square, in the blocks that `zoomed` lists, each once. Scales are powers of two.
-- Squares are numbered from 0, and the remainder shows their range, as in block_counts.sql.
SELECT
    CAST(shift + floor(u * scale) * side + floor(v * scale) AS INTEGER) % {squares} AS square,
    {count} AS points
FROM {points} AS points
JOIN zoomed ON block = CAST(floor(u * {grid}) * {grid} + floor(v * {grid}) AS BIGINT)
GROUP BY 1
