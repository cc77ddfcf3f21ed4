-- Each side's ids numbered apart, with the first side below the second. The numbers depend on
-- other rows, but no statistic depends on the numbers.
SELECT * REPLACE (
    CASE WHEN src IS NOT NULL THEN -dense_rank() OVER (ORDER BY src) END AS src,
    CASE WHEN dst IS NOT NULL THEN dense_rank() OVER (ORDER BY dst) END AS dst
)
FROM {source}
