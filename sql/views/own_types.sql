-- The user's named types that are an ENUM, or may hold one.
SELECT database_name, schema_name, type_name
FROM duckdb_types()
WHERE NOT internal
