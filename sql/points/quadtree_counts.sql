-- Points per square. Squares are blocks of a grid, or smaller in the blocks that `zoomed` lists,
-- or smaller still in the finer blocks that `zoomed_again` lists. No block is listed twice.
-- A square is named by its corner on the finest lattice. Scales are powers of two: nothing rounds.
SELECT corner, count(*) AS points
FROM (
    SELECT
        CAST((floor(u * scale) * {finest} + floor(v * scale)) * ({finest} / scale) AS BIGINT)
            AS corner
    FROM (
        SELECT u, v, coalesce(zoomed_again.scale, zoomed.scale, {coarse}) AS scale
        FROM {points} AS points
        LEFT JOIN zoomed
            ON zoomed.block = CAST(floor(u * {coarse}) * {coarse} + floor(v * {coarse}) AS BIGINT)
        LEFT JOIN zoomed_again
            ON zoomed_again.block = CAST(floor(u * {fine}) * {fine} + floor(v * {fine}) AS BIGINT)
    ) AS scaled
) AS placed
GROUP BY corner
