-- For cells that reach the antimeridian. A rectangle may cross it, and be on any turn of the globe.
CREATE MACRO {schema}.range_count(xmin, ymin, xmax, ymax) AS CASE
    WHEN xmax - xmin >= 360 THEN {name}.dp_range_count(-360, ymin, 360, ymax)
    ELSE {name}.dp_range_count(xmin - 360, ymin, xmax - 360 + if(xmin - xmax >= 180, 360, 0), ymax)
        + {name}.dp_range_count(xmin, ymin, xmax + if(xmin - xmax >= 180, 360, 0), ymax)
        + {name}.dp_range_count(xmin + 360, ymin, xmax + 360 + if(xmin - xmax >= 180, 360, 0), ymax)
END;
COMMENT ON MACRO {schema}.range_count IS
    'The estimated count in a rectangle. A cell on its edge adds the share that lies inside.';
