-- One feature a row, after a comma. Rings run anticlockwise, as RFC 7946 asks.
SELECT ',' || json_object(
    'type', 'Feature',
    'geometry', json_object(
        'type', 'Polygon',
        'coordinates', [[[xmin, ymin], [xmax, ymin], [xmax, ymax], [xmin, ymax], [xmin, ymin]]]
    ),
    'properties', struct_pack(*COLUMNS(* EXCLUDE (xmin, ymin, xmax, ymax)))
)
FROM ({cells})
