-- Everything that dropping a schema, or replacing the current database's file, would lose.
SELECT schema_name, name, comment
FROM (
    SELECT database_name, schema_name, table_name AS name, comment FROM duckdb_tables()
    UNION SELECT database_name, schema_name, view_name, comment FROM duckdb_views() WHERE NOT internal
    UNION SELECT database_name, schema_name, function_name, comment FROM duckdb_functions() WHERE NOT internal
    UNION SELECT database_name, schema_name, sequence_name, comment FROM duckdb_sequences()
    UNION SELECT database_name, schema_name, type_name, comment FROM duckdb_types() WHERE NOT internal
)
WHERE database_name = current_database()
ORDER BY ALL;
