-- PostgreSQL: whether this login can create tables in the schema, or else the schema itself.
SELECT current_setting('transaction_read_only') = 'off' AND coalesce(
    (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = :name),
    has_database_privilege(current_database(), 'CREATE')
)
