-- Every table and view, in the order that DuckDB would try them.
SELECT
    database_name,
    schema_name,
    name,
    database_name = 'temp'
        OR database_name = current_database() AND schema_name IN (current_schema(), 'main')
        AS on_path
FROM (
    SELECT database_name, schema_name, table_name AS name FROM duckdb_tables()
    UNION ALL
    SELECT database_name, schema_name, view_name FROM duckdb_views() WHERE NOT internal
)
ORDER BY
    database_name <> 'temp' ASC,
    database_name <> current_database() ASC,
    schema_name <> current_schema() ASC;
