-- Among a column's first values, a formatted number; or any value, if none is a number.
SELECT left(coalesce(
    min(value) FILTER (number IS NULL AND regexp_full_match(value, {pattern})),
    CASE WHEN count(number) = 0 THEN min(value) END
), 40)
FROM (
    SELECT {column} AS value, TRY_CAST({column} AS DOUBLE) AS number
    FROM {staged}
    WHERE {column} IS NOT NULL
    LIMIT 2000
)
