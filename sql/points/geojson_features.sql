-- One feature a row, after a comma. As RFC 7946 asks, rings run anticlockwise, longitudes lie in
-- -180..180, and a cell that crosses the antimeridian is cut in two there.
SELECT ',' || json_object(
    'type', 'Feature',
    'geometry', CASE
        WHEN east <= 180 THEN json_object(
            'type', 'Polygon',
            'coordinates', [[[west, ymin], [east, ymin], [east, ymax], [west, ymax], [west, ymin]]]
        )
        ELSE json_object(
            'type', 'MultiPolygon',
            'coordinates', [
                [[[west, ymin], [180, ymin], [180, ymax], [west, ymax], [west, ymin]]],
                [[[-180, ymin], [beyond, ymin], [beyond, ymax], [-180, ymax], [-180, ymin]]]
            ]
        )
    END,
    'properties', properties
)
FROM (
    SELECT
        struct_pack(*COLUMNS(* EXCLUDE (xmin, ymin, xmax, ymax))) AS properties,
        CASE WHEN xmin >= 180 THEN -360 WHEN xmin < -180 THEN 360 ELSE 0 END AS shift,
        xmin + shift AS west,
        xmax + shift AS east,
        xmax + (shift - 360) AS beyond,
        ymin,
        ymax
    FROM ({cells})
)
