-- Each region once, with its own roll-up.
SELECT regions.* EXCLUDE (geometry, "dpsql row"), {figures}
FROM (SELECT *, row_number() OVER () AS "dpsql row" FROM ({regions})) AS regions
LEFT JOIN (SELECT region, {figures} FROM ({totals})) AS totals USING (region)
ORDER BY "dpsql row" ASC
