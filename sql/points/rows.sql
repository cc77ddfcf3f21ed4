-- Every row, with NULL for a coordinate that is no number. No cast can raise.
SELECT {x} AS x, TRY_CAST({y} AS DOUBLE) AS y {other_columns}
FROM {source}
