-- As edges.sql, with the total amount in each direction, or NULL where there is no row.
-- Amounts are integers, so a pair's total does not depend on the order in which rows are added.
SELECT
    low AS src,
    high AS dst,
    sum(CASE WHEN forward THEN amount END) AS forward_total,
    sum(CASE WHEN NOT forward THEN amount END) AS backward_total
FROM (
    SELECT
        CASE WHEN src < dst THEN src ELSE dst END AS low,
        CASE WHEN src < dst THEN dst ELSE src END AS high,
        src < dst OR NOT {directed} AS forward,
        {amount} AS amount
    FROM {source}
    WHERE src <> dst
) AS oriented
GROUP BY low, high
