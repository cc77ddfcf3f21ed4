-- Every relation that reading this one reads, and whether it can give other rows when read again
-- in the same transaction. pg_depend leaves out built-in functions such as random(), so this
-- searches the parsed text of views and row policies. Aggregates, windows, LIMIT and DISTINCT ON
-- count too, since their results can follow the order of rows. STABLE holds for one statement only,
-- so only the built-in functions that last a transaction are trusted.
-- What lies under a materialized view is `stored`: it is not read again, but it made the rows.
WITH RECURSIVE trees AS NOT MATERIALIZED (
    SELECT ev_class AS relation, CAST(ev_action AS text) AS tree
    FROM pg_rewrite
    WHERE ev_type = '1'
    UNION ALL
    SELECT polrelid, CAST(polqual AS text)
    FROM pg_policy
    JOIN pg_class ON pg_class.oid = polrelid
    WHERE relrowsecurity AND polcmd IN ('r', '*')
),

calls AS NOT MATERIALIZED (
    SELECT relation, proname, provolatile, pronamespace = CAST('pg_catalog' AS regnamespace) AS built_in
    FROM trees, regexp_matches(tree, 'funcid ([0-9]+)', 'g') AS found
    JOIN pg_proc ON pg_proc.oid = CAST(found[1] AS oid)
),

behind AS (
    SELECT CAST(CAST(:relation AS regclass) AS oid) AS relation, false AS stored
    UNION
    SELECT next.relation, stored OR relkind = 'm'
    FROM behind
    JOIN pg_class ON pg_class.oid = behind.relation, LATERAL (
        SELECT CAST(found[1] AS oid) AS relation
        FROM trees, regexp_matches(tree, 'relid ([0-9]+)', 'g') AS found
        WHERE trees.relation = behind.relation
        UNION ALL
        SELECT inhrelid FROM pg_inherits WHERE inhparent = behind.relation
    ) AS next
)

SELECT
    nspname AS schema,
    relname AS name,
    relkind NOT IN ('v', 'm') OR NOT EXISTS (
        SELECT FROM trees, regexp_matches(tree, 'relid ([0-9]+)', 'g') AS found
        WHERE trees.relation = behind.relation AND CAST(found[1] AS oid) NOT IN (0, behind.relation)
    ) AS is_table,  -- or a view that holds its own rows, as VALUES
    relkind IN ('v', 'm') AS is_view,
    concat_ws(
        ' ', pg_get_viewdef(relation), current_setting('TimeZone'), current_setting('DateStyle')
    ) AS definition,
    (SELECT string_agg(tree, ' ') FROM trees WHERE trees.relation = behind.relation) AS tree,
    (
        -- One that may read a table or keep a state.
        SELECT min(CAST(proname AS text))
        FROM calls
        WHERE calls.relation = behind.relation AND CASE
            WHEN NOT built_in THEN provolatile <> 'i'
            WHEN provolatile = 'v' THEN proname !~ '^(random|gen_random_uuid|uuidv|clock_timestamp)'
            ELSE proname ~ '_to_xml|^pg_stat'
        END
    ) AS function,
    NOT stored AND relkind <> 'm' AND (
        relkind = 'f'
        OR EXISTS (
            SELECT
            FROM trees
            WHERE trees.relation = behind.relation
                AND tree ~ 'TABLESAMPLECLAUSE|limit(Count|Offset) [{]|has(Aggs|WindowFuncs|DistinctOn) true'
        )
        OR EXISTS (
            SELECT
            FROM calls
            WHERE calls.relation = behind.relation AND (
                provolatile = 'v' OR proname = 'statement_timestamp' OR provolatile = 's' AND NOT built_in
            )
        )
    ) AS volatile
FROM behind
JOIN pg_class ON pg_class.oid = relation
JOIN pg_namespace ON pg_namespace.oid = relnamespace
ORDER BY 1, 2
