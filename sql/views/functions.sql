-- Each function's kinds and macro bodies. Overloads and all schemas count, so any may cast doubt.
-- A function with a state, such as nextval, can tell a row how many came before it.
SELECT
    lower(function_name),
    function_type IN ('table', 'table_macro') AS gives_rows,
    list(DISTINCT CASE
        WHEN function_name IN ('random', 'uuid', 'uuidv4', 'uuidv7', 'gen_random_uuid', 'error')
            THEN function_type
        WHEN stability = 'VOLATILE' OR function_name = 'vector_type' THEN 'stateful'
        ELSE function_type
    END),
    list(DISTINCT if(function_type = 'macro', 'SELECT ', '') || macro_definition)
FROM duckdb_functions()
WHERE function_type <> 'pragma'
GROUP BY 1, 2
