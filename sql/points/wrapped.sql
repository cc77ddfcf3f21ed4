-- A longitude beside the box, a whole turn nearer to it.
CASE
    WHEN {x} < {xmin} AND {x} >= -360 THEN {x} + 360
    WHEN {x} > {xmax} AND {x} <= 360 THEN {x} - 360
    ELSE {x}
END
