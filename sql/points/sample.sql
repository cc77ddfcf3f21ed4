-- At most {max_points} rows of each person: usable rows first, and otherwise by lottery.
-- People within the cap keep every row whatever their tickets, so they draw none.
WITH over_cap AS (
    SELECT person AS id FROM raw_people WHERE all_rows > {max_points}
),

entered AS (
    SELECT person, x, y, CASE WHEN {inside} THEN 0 ELSE 1 END AS unusable, {ticket} AS ticket
    FROM {rows}
    WHERE EXISTS (SELECT 1 FROM over_cap WHERE id {same_as} person)
),

drawn AS (
    SELECT x, y, row_number() OVER (PARTITION BY person ORDER BY unusable, ticket, x, y) AS place
    FROM entered
)

SELECT x, y FROM drawn WHERE place <= {max_points}
UNION ALL
SELECT x, y
FROM {rows}
WHERE person IS NOT NULL AND NOT EXISTS (SELECT 1 FROM over_cap WHERE id {same_as} person)
