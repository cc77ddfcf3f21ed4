-- Usable points by one coordinate, in equal bins. Those beyond either end are not counted.
SELECT CAST(floor(place) AS BIGINT) AS bin, {count} AS points
FROM (
    SELECT *, CASE WHEN {inside} THEN ({position} - {low}) / ({high} - {low}) * {bins} END AS place
    FROM {rows}
) AS placed
WHERE place >= 0 AND place < {bins}
GROUP BY 1
