-- The tables in DuckDB's own storage. A generated column is worked out anew at each reading.
SELECT database_name, schema_name, table_name
FROM duckdb_tables()
WHERE database_name IN (SELECT database_name FROM duckdb_databases() WHERE type = 'duckdb')
    AND NOT contains(sql, 'GENERATED ALWAYS')
