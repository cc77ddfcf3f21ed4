SELECT view_name
FROM duckdb_views()
WHERE database_name = current_database()
  AND schema_name = current_schema()
  AND lower(view_name) = lower({name})
