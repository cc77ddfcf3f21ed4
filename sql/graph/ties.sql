-- Each pair once, or once in each direction if it is mutual, with its type. Whatever its rows
-- are, a pair has two `halves` in all, so any table of their sums has a sensitivity of one pair.
-- `bin` is on the scale of weight_scale.py, and `grain` is a place in its GRAINS.
WITH pairs AS NOT MATERIALIZED (
    SELECT *, forward_total IS NOT NULL AND backward_total IS NOT NULL AS mutual FROM ({edges})
),
ties AS (
    SELECT src, dst, src_group, dst_group, mutual, forward_total AS total
    FROM pairs WHERE forward_total IS NOT NULL
    UNION ALL
    SELECT dst, src, dst_group, src_group, mutual, backward_total
    FROM pairs WHERE backward_total IS NOT NULL
),
weighed AS (SELECT *, CAST(total AS DOUBLE) AS billionths FROM ties)
SELECT
    src,
    dst,
    src_group,
    dst_group,
    2 - CAST(mutual AS INTEGER) AS halves,
    2 * CAST(src_group <> dst_group AS INTEGER) + CAST(mutual AS INTEGER) AS setting,
    CAST(sign(billionths) * least(
        round({bins_per_octave} * log2(greatest(abs(billionths), 1) / 1e9)) + {bin_of_one},
        {last_bin}
    ) AS INTEGER) AS bin,
    CASE
        WHEN abs(billionths) > 1e15 OR billionths % 1e9 = 0 THEN 0
        WHEN billionths % 5e8 = 0 THEN 1
        WHEN billionths % 1e8 = 0 THEN 2
        WHEN billionths % 1e7 = 0 THEN 3
        ELSE 4
    END AS grain
FROM weighed
