-- A longitude, moved by a whole turn if that brings it to the box.
CASE
    WHEN x < {xmin} AND x BETWEEN -360 AND {xmax} - 360 THEN x + 360
    WHEN x > {xmax} AND x BETWEEN {xmin} + 360 AND 360 THEN x - 360
    ELSE x
END
