-- The typical margin of the counts of each order of size.
SELECT
    CASE WHEN count < 10 THEN 0 ELSE 10 ** floor(log10(greatest(count, 10))) END AS least,
    count(*) AS counts,
    median(high - low) / 2 AS margin,
    avg(reliable::INTEGER) AS reliable
FROM {schema}.counts
GROUP BY 1
ORDER BY 1
