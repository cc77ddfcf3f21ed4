-- The current schema's tables and views, or only the one of a given name.
WITH relations AS (
    SELECT database_name, schema_name, table_name AS name, comment FROM duckdb_tables()
    UNION ALL
    SELECT database_name, schema_name, view_name, comment FROM duckdb_views() WHERE NOT internal
)
SELECT name, comment
FROM relations
WHERE database_name = current_database()
  AND schema_name = current_schema()
  AND ({name} IS NULL OR lower(name) = lower({name}))
