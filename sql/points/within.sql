-- The points within a box, scaled to the unit square. Its upper edges belong to the last cells.
SELECT
    least((x - {xmin}) / ({xmax} - {xmin}), {below_one}) AS u,
    least((y - {ymin}) / ({ymax} - {ymin}), {below_one}) AS v
FROM {rows}
WHERE x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax}
