SELECT {first} AS first, {second} AS second, CAST(sum(halves) AS BIGINT) AS halves
FROM {ties}
GROUP BY ALL
