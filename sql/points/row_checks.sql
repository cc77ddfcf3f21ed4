WITH points AS (
    SELECT
        *,
        coalesce(abs(x) <= {largest} AND abs(y) <= {largest}, false) AS readable,
        x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax} AS inside
    FROM ({rows}) AS numbers
), people AS (
    SELECT count(*) AS size
    FROM points
    WHERE inside AND person IS NOT NULL AND {has_people}
    GROUP BY person
)
SELECT *
FROM (
    SELECT
        count(*) AS "rows",
        count(*) FILTER (NOT readable) AS "rows with missing or unreadable coordinates",
        count(*) FILTER (readable AND NOT inside) AS "rows outside the bounds",
        count(*) FILTER (inside) AS "rows within the bounds",
        count(*) FILTER (y BETWEEN {xmin} AND {xmax} AND x BETWEEN {ymin} AND {ymax})
            AS "rows within the bounds if x and y were swapped",
        CASE WHEN {has_people} THEN count(*) FILTER (person IS NULL) END AS "rows with no person",
        count(*) FILTER ({bounds_given} AND (x IN ({xmin}, {xmax}) OR y IN ({ymin}, {ymax})))
            AS bound_on_a_row
    FROM points
) AS of_rows CROSS JOIN (
    SELECT
        nullif(count(*), 0) AS "people",
        quantile_disc(size, 0.5) AS "rows per person, median",
        quantile_disc(size, 0.99) AS "rows per person, 99th percentile",
        max(size) AS "rows per person, most",
        sum(greatest(size - {max_points}, 0)) AS "rows over the cap"
    FROM people
) AS of_people
