-- A folder called key=value must not add or overwrite a column.
SELECT * FROM read_parquet({file}, hive_partitioning = false)
