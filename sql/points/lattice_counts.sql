-- Usable rows by square of an even lattice over the view. Square -1 holds those outside it.
SELECT
    CASE
        WHEN x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax}
        THEN CAST(
            least(floor((y - {ymin}) / ({ymax} - {ymin}) * {side}), {side} - 1) * {side}
            + least(floor((x - {xmin}) / ({xmax} - {xmin}) * {side}), {side} - 1)
            AS BIGINT
        )
        ELSE -1
    END AS square,
    count(*) AS points
FROM {rows}
WHERE isfinite(x) AND isfinite(y)
GROUP BY square
