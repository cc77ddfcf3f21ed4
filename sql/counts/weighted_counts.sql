-- Weight in each occupied cell of the light table and the heavy one, rounded down.
-- Up to {light} rows, a person is all in the light table, and what they leave of it goes to cell -1.
-- From there to {heavy} rows, their part in it falls evenly to none. So their two parts,
-- weight / {light} and weight / {heavy}, add up to {unit} at most.
WITH moved AS (
    SELECT
        *,
        greatest(usable_rows, {light}) AS sharing,
        least(greatest(usable_rows - {light}, 0), {heavy} - {light}) AS steps,
        greatest({heavy} - {light}, 1) AS all_steps
    FROM {visits}_people
),

weights AS (
    SELECT
        id,
        {unit}::BIGINT * {light} * (all_steps - steps) // (all_steps * sharing) AS light,
        {unit}::BIGINT * {heavy} * steps // (all_steps * sharing) AS heavy,
        least({unit} * (sharing - usable_rows) // greatest(all_rows - usable_rows, 1), {unit}) AS outside
    FROM moved
)

SELECT
    cell,
    CAST(sum(CASE WHEN cell < 0 THEN outside ELSE light END) AS BIGINT) AS light,
    CAST(sum(CASE WHEN cell < 0 THEN 0 ELSE heavy END) AS BIGINT) AS heavy
FROM {visits}
JOIN weights ON id IS NOT DISTINCT FROM person
GROUP BY cell
