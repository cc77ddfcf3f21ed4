-- Each row with a whole-number weight. A person's weights add up to {allowed} at most, and go to
-- usable rows first. A quotient that is not whole is too far from the next number to round up to it.
WITH over_cap AS (
    SELECT
        person AS id,
        least(floor({allowed} / greatest(usable_rows, 1)), {unit}) AS usable,
        floor(greatest({allowed} - usable_rows * {unit}, 0) / greatest(all_rows - usable_rows, 1))
            AS unusable
    FROM raw_people
    WHERE all_rows * {unit} > {allowed}
)

SELECT
    x,
    y,
    CAST(coalesce(CASE WHEN {inside} THEN usable ELSE unusable END, {unit}) AS INTEGER) AS weight
FROM {rows}
LEFT JOIN over_cap ON id {same_as} person
WHERE person IS NOT NULL
