-- Points in each occupied fine cell of a two-level grid. A point joins exactly one coarse cell.
WITH placed AS (
    SELECT
        *,
        ({coarse_column}) AS coarse_column,
        ({coarse_row}) AS coarse_row
    FROM {points} AS points
),

numbered AS (
    SELECT
        placed.*,
        first_cell
        + (({fine_row}) - coarse_row * splits) * splits
        + (({fine_column}) - coarse_column * splits) AS cell
    FROM placed
    JOIN coarse_cells ON coarse_cells.coarse = coarse_row * {side} + coarse_column
)

SELECT cell, {count} AS points
FROM numbered
GROUP BY cell
