-- Tables and views that may be meant, those on the search path first.
SELECT nspname, relname, pg_table_is_visible(pg_class.oid) AS on_path
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(relname) IN (lower(:whole), lower(:last))
