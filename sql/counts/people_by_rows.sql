SELECT usable_rows, count(*) AS people
FROM {visits}_people
GROUP BY usable_rows
