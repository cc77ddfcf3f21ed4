-- For each row, column · side + row of its square on the finest lattice, or -1 outside the box.
-- The side is a power of two, so nothing rounds.
SELECT
    CAST(CASE WHEN {inside} THEN floor(u * {side}) * {side} + floor(v * {side}) ELSE -1 END AS BIGINT)
        AS square
    {weight}
FROM {all_rows} AS all_rows
