-- Rows in each occupied cell. A row is in one.
SELECT cell, count(*) AS weight
FROM ({rows})
GROUP BY cell
