SELECT person, cell, count(*) AS times
FROM ({rows})
WHERE person IS NOT NULL
GROUP BY person, cell
