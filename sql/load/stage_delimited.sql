-- Every value of a CSV or TSV file as text. Nothing is left to DuckDB's guesses.
CREATE OR REPLACE TEMPORARY TABLE {staged} AS
SELECT *
FROM read_csv(
    {file},
    auto_detect = false, hive_partitioning = false, header = false,
    compression = {compression}, skip = {skip}, max_line_size = {max_line_size},
    buffer_size = {buffer_size},
    delim = {separator}, quote = '"', escape = '"', columns = { {columns} },
    strict_mode = true
)
