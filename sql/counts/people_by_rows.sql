SELECT usable_rows, count(*) AS people
FROM (SELECT CAST(coalesce(any_value(usable), 0) AS BIGINT) AS usable_rows FROM {visits} GROUP BY person)
GROUP BY usable_rows
