-- A folder called key=value must not add or overwrite a column.
-- A file's statistics may leave NaN out. If DuckDB trusted them, NaN would pass for in bounds
-- until some other row was not, so one row could move a count by any amount.
SELECT * FROM read_parquet({file}, hive_partitioning = false, can_have_nan = true)
