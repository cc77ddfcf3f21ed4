-- Weight in each occupied cell of the light table and the heavy one, rounded down.
-- Up to {light} rows, a person is all in the light table, and what they leave of it goes to cell -1.
-- From there to {heavy} rows, their part in it falls evenly to none. So their two parts,
-- weight / {light} and weight / {heavy}, add up to {unit} at most.
SELECT
    cell,
    CAST(sum(CASE
        WHEN cell < 0 THEN least(amount, greatest({light} - rows, 0)) * {unit}
        WHEN rows <= {light} THEN amount * {unit}
        WHEN {heavy} = {light} THEN amount * {unit} * {light} // rows
        ELSE amount * {unit} * {light} * greatest({heavy} - rows, 0) // (rows * ({heavy} - {light}))
    END) AS BIGINT) AS light,
    CAST(sum(CASE
        WHEN cell < 0 OR rows <= {light} OR {heavy} = {light} THEN 0
        ELSE amount * {unit} * {heavy} * (least(rows, {heavy}) - {light}) // (rows * ({heavy} - {light}))
    END) AS BIGINT) AS heavy
FROM (SELECT cell, CAST(amount AS HUGEINT) AS amount, CAST(coalesce(usable, 0) AS HUGEINT) AS rows FROM {visits})
GROUP BY cell
