SELECT person, count(*) AS all_rows, count(CASE WHEN {inside} THEN 1 END) AS usable_rows
FROM {rows}
WHERE person IS NOT NULL
GROUP BY person
