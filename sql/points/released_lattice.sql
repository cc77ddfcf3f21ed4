SELECT count
FROM {schema}.grid({side}, {side}, x0 := {xmin}, y0 := {ymin}, x1 := {xmax}, y1 := {ymax})
ORDER BY iy, ix
