-- Sum the rows' weights in each occupied cell, by tier. `count_in_tiers` has the proof, in which
-- n is usable_rows, k is kept_rows, a is below and b is above. The first tier has below = 0.
-- A whole row weighs {unit}, and every division rounds down. Each of a person's rows weighs:
--   lighter, in the tier before the person's own: a·s/n, where s = (b − k)/(b − a)
--   heavier, in the person's own tier: the rest of k/n
--   outside, if it is in no cell: an equal part of B·(1 − k/b), and at most a whole row. B is the
--     last bound. Only people in the first tier have any load to spare for this.
WITH people AS (
    SELECT
        *,
        least(usable_rows, above) AS kept_rows,
        {unit}::BIGINT * below * (above - kept_rows)
            // ((above - below) * greatest(usable_rows, 1)) AS lighter
    FROM {visits}_people
    JOIN tiers ON least(greatest(usable_rows, 1), {bound}) BETWEEN below + 1 AND above
),

weights AS (
    SELECT
        id,
        tier,
        lighter,
        {unit} * kept_rows // greatest(usable_rows, 1) - lighter AS heavier,
        CASE WHEN tier = 0 THEN
            least(
                {unit}::BIGINT * {bound} * (above - kept_rows)
                    // (above * greatest(all_rows - usable_rows, 1)),
                {unit}
            )
        ELSE 0 END AS outside
    FROM people
)

SELECT
    cell,
    tier,
    CAST(sum(CASE WHEN cell < 0 THEN 0 ELSE lighter END * {copies}) AS BIGINT) AS lighter,
    CAST(sum(CASE WHEN cell < 0 THEN outside ELSE heavier END * {copies}) AS BIGINT) AS heavier
FROM {visits}
JOIN weights ON id {same_as} person
GROUP BY cell, tier
