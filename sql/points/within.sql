-- The points within a box, scaled to the unit square. Its upper edges belong to the last cells.
-- Both ends are clamped, so that no later cast can raise, even if it is moved ahead of the filter.
SELECT
    *,
    least(greatest((x - {xmin}) / ({xmax} - {xmin}), 0), {below_one}) AS u,
    least(greatest((y - {ymin}) / ({ymax} - {ymin}), 0), {below_one}) AS v
FROM {rows}
WHERE {inside}
