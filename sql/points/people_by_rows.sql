-- People by their number of usable rows.
SELECT usable_rows, count(*) AS people
FROM raw_people
GROUP BY usable_rows
