-- The rates look up populations, and those joins could change the order of the rows.
SELECT * EXCLUDE ("dpsql row") REPLACE ({rates})
FROM (SELECT *, row_number() OVER () AS "dpsql row" FROM ({rows})) AS figures
ORDER BY "dpsql row" ASC
