-- One feature a row, after a comma.
SELECT ',' || json_object(
    'type', 'Feature',
    'geometry', CASE
        WHEN len(parts) = 1 THEN json_object('type', '{type}', 'coordinates', parts[1])
        WHEN len(parts) > 1 THEN json_object('type', 'Multi{type}', 'coordinates', parts)
    END,
    'properties', json_object({properties})
)
FROM features
