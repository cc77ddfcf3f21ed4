-- People by their number of usable rows.
SELECT usable_rows, count(*) AS people
FROM (
    SELECT count(x) AS usable_rows
    FROM {rows}
    WHERE person IS NOT NULL
    GROUP BY person
) AS persons
GROUP BY usable_rows
