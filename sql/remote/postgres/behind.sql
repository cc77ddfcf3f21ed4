-- Every relation that reading this one reads, and whether it can give other rows when read again
-- in the same transaction. pg_depend leaves out built-in functions such as random(), so this
-- searches the parsed text of views and row policies. Aggregates, windows, LIMIT and DISTINCT ON
-- count too, since their results can follow the order of rows. STABLE holds for one statement only,
-- so only the built-in functions that last a transaction are trusted.
WITH RECURSIVE trees AS NOT MATERIALIZED (
    SELECT ev_class AS relation, CAST(ev_action AS text) AS tree
    FROM pg_rewrite
    JOIN pg_class ON pg_class.oid = ev_class
    WHERE relkind = 'v' AND ev_type = '1'
    UNION ALL
    SELECT polrelid, CAST(polqual AS text) FROM pg_policy WHERE polcmd IN ('r', '*')
),

behind AS (
    SELECT CAST(CAST(:relation AS regclass) AS oid) AS relation
    UNION
    SELECT next.relation
    FROM behind, LATERAL (
        SELECT CAST(found[1] AS oid) AS relation
        FROM trees, regexp_matches(tree, 'relid ([0-9]+)', 'g') AS found
        WHERE trees.relation = behind.relation
        UNION ALL
        SELECT inhrelid FROM pg_inherits WHERE inhparent = behind.relation
    ) AS next
)

SELECT
    relation,
    relkind = 'f' OR EXISTS (
        SELECT
        FROM trees
        WHERE trees.relation = behind.relation AND (
            tree ~ 'TABLESAMPLECLAUSE|limit(Count|Offset) [{]|has(Aggs|WindowFuncs|DistinctOn) true'
            OR EXISTS (
                SELECT
                FROM regexp_matches(tree, 'funcid ([0-9]+)', 'g') AS found
                JOIN pg_proc ON pg_proc.oid = CAST(found[1] AS oid)
                WHERE provolatile = 'v'
                    OR proname = 'statement_timestamp'
                    OR provolatile = 's' AND pronamespace <> CAST('pg_catalog' AS regnamespace)
            )
        )
    ) AS volatile
FROM behind
JOIN pg_class ON pg_class.oid = relation
