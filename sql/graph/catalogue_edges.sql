-- Each pair once, with the hidden side's nodes numbered after the listed ones.
SELECT * REPLACE ({listed} - 1 + dense_rank() OVER (ORDER BY {person}) AS {person})
FROM (
    SELECT src, dst, CAST(sum({amount}) AS DOUBLE) / 1e9 AS weight
    FROM {source}
    WHERE {person} IS NOT NULL
    GROUP BY src, dst
) AS pairs
