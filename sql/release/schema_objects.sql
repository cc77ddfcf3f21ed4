-- Everything that DROP SCHEMA ... CASCADE would take with it.
SELECT table_name FROM duckdb_tables() WHERE {in_schema}
UNION SELECT view_name FROM duckdb_views() WHERE {in_schema}
UNION SELECT function_name FROM duckdb_functions() WHERE {in_schema}
UNION SELECT sequence_name FROM duckdb_sequences() WHERE {in_schema}
UNION SELECT type_name FROM duckdb_types() WHERE {in_schema} AND NOT internal
ORDER BY 1;
