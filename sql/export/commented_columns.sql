-- The tables of one schema that have a comment, each with its columns that have one.
SELECT
    table_name,
    tables.comment,
    list(
        struct_pack(name := column_name, type := data_type, comment := columns.comment)
        ORDER BY column_index
    )
FROM (FROM duckdb_tables() WHERE {in_schema}) AS tables
JOIN (FROM duckdb_columns() WHERE {in_schema}) AS columns USING (table_name)
WHERE tables.comment IS NOT NULL AND columns.comment IS NOT NULL
GROUP BY table_name, tables.comment
ORDER BY table_name;
