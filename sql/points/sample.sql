-- At most {max_points} rows of each person: usable rows first, and otherwise by lottery.
SELECT x, y
FROM (
    SELECT x, y, row_number() OVER (PARTITION BY person ORDER BY x IS NULL, ticket, x, y) AS place
    FROM (SELECT *, {ticket} AS ticket FROM {rows} WHERE person IS NOT NULL) AS entered
) AS drawn
WHERE place <= {max_points}
