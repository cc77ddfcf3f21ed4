-- The user's types that have a built-in type's name. A cast to one could pass for a harmless cast.
SELECT type_name
FROM duckdb_types()
WHERE NOT internal AND lower(type_name) IN (SELECT lower(type_name) FROM duckdb_types() WHERE internal)
