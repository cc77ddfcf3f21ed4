-- Not true of NULL or NaN.
x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax}
