-- The attached databases that keep, or could keep, a ledger of their own.
SELECT database_name
FROM duckdb_databases()
WHERE type = 'duckdb' AND NOT internal AND database_name <> current_database()
