-- Every row, with NULL for a coordinate that is no number. No cast can raise.
SELECT TRY_CAST({x} AS DOUBLE) AS x, TRY_CAST({y} AS DOUBLE) AS y {person_column}
FROM {source}
