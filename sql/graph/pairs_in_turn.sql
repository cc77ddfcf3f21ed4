-- Each pair once, with its `turn` among its person's pairs. Only the key and that person's own
-- rows decide a turn: not the order of rows, and not anyone else.
SELECT
    src,
    dst,
    {place} AS place,
    total AS forward_total,
    CAST(NULL AS HUGEINT) AS backward_total,
    row_number() OVER (PARTITION BY {person} ORDER BY mark, CAST({item} AS VARCHAR)) AS turn
FROM (
    -- A collation may join several spellings of an id. Their least mark needs no order of rows.
    SELECT src, dst, sum({amount}) AS total, min(
        {mark}
    ) AS mark
    FROM {source}
    WHERE src IS NOT NULL AND dst IS NOT NULL
    GROUP BY src, dst
) AS pairs
