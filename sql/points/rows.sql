-- Every row, with NULL coordinates if it is left out. NaN fails BETWEEN, and no cast can raise.
SELECT
    CASE WHEN usable THEN x END AS x,
    CASE WHEN usable THEN y END AS y
    {person}
FROM (
    SELECT *, x BETWEEN {xmin} AND {xmax} AND y BETWEEN {ymin} AND {ymax} AS usable
    FROM (
        SELECT TRY_CAST({x} AS DOUBLE) AS x, TRY_CAST({y} AS DOUBLE) AS y {person_column}
        FROM {source}
    ) AS numbers
) AS checked
