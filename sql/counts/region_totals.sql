SELECT geometry, count
FROM {schema}.regions
JOIN {schema}.totals USING (region)
ORDER BY region
