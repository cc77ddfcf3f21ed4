-- Each region once, with its own roll-up.
SELECT regions.* EXCLUDE (geometry, position), count, low, high, reliable
FROM (SELECT *, row_number() OVER () AS position FROM ({regions})) AS regions
LEFT JOIN (SELECT region, count, low, high, reliable FROM ({totals})) AS totals USING (region)
ORDER BY position ASC
