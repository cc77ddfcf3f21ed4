-- What each person adds to each cell of one table, and to all its cells together.
SELECT
    *,
    sum(amount) FILTER (cell >= 0) OVER (PARTITION BY person) AS usable
FROM (
    SELECT person, CASE WHEN cell < 0 THEN -1 ELSE {cell} END AS cell, {amount} AS amount
    FROM raw_visits
    GROUP BY 1, 2
)
