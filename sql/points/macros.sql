-- Macros are expanded in the caller's query. So inner names start with dp_, lest they capture a
-- caller's column, and dp_cells checks that its caller is of the same release: under an
-- ATTACH alias, the schema's name could find another one. They use no WITH: in a macro, DuckDB 1.4.0
-- and 1.4.1 do not find its tables.
CREATE MACRO {schema}.dp_cells(dp_release) AS TABLE
SELECT dp_left, dp_bottom, dp_right, dp_top, dp_count
FROM {name}.cells AS dp_cell(dp_leaf, dp_left, dp_bottom, dp_right, dp_top, dp_count, dp_density)
WHERE CASE
    WHEN dp_release = {release_id} THEN true
    ELSE error('Another release has this name. First run USE with this one''s database.')
END;
COMMENT ON MACRO TABLE {schema}.dp_cells IS 'Internal: what the other macros read.';

CREATE MACRO {schema}.{range_count}(xmin, ymin, xmax, ymax) AS CASE
    WHEN xmin > xmax OR ymin > ymax
    THEN error('range_count takes xmin, ymin, xmax, ymax, and a minimum is above its maximum.')
    WHEN xmin <= xmax AND ymin <= ymax THEN (
        SELECT coalesce(sum(CASE
            WHEN dp_left >= xmin AND dp_right <= xmax AND dp_bottom >= ymin AND dp_top <= ymax
            THEN dp_count
            ELSE dp_count
                * ((least(dp_right, xmax) - greatest(dp_left, xmin)) / (dp_right - dp_left))
                * ((least(dp_top, ymax) - greatest(dp_bottom, ymin)) / (dp_top - dp_bottom))
        END), 0)
        FROM {name}.dp_cells({release_id})
        WHERE dp_right > xmin AND dp_left < xmax AND dp_top > ymin AND dp_bottom < ymax
    )
END;
COMMENT ON MACRO {schema}.{range_count} IS
    'The estimated count in a rectangle. A cell on its edge adds the share that lies inside.';

CREATE MACRO {schema}.grid(
    nx, ny, x0 := {xmin}, y0 := {ymin}, x1 := {xmax}, y1 := {ymax}
) AS TABLE
SELECT
    ix,
    iy,
    x0 + (x1 - x0) * (ix / nx) AS xmin,
    y0 + (y1 - y0) * (iy / ny) AS ymin,
    x0 + (x1 - x0) * ((ix + 1) / nx) AS xmax,
    y0 + (y1 - y0) * ((iy + 1) / ny) AS ymax,
    coalesce(dp_count, 0) AS count
FROM range(nx) AS dp_columns(ix)
CROSS JOIN range(ny) AS dp_rows(iy)
LEFT JOIN (
    SELECT ix, iy, sum(
        dp_count
        * ((least(dp_right, ix + 1) - greatest(dp_left, ix)) / (dp_right - dp_left))
        * ((least(dp_top, iy + 1) - greatest(dp_bottom, iy)) / (dp_top - dp_bottom))
    ) AS dp_count
    FROM (
        SELECT *, unnest(range(greatest(floor(dp_bottom), 0)::BIGINT, least(ceil(dp_top), ny)::BIGINT)) AS iy
        FROM (
            SELECT *, unnest(range(greatest(floor(dp_left), 0)::BIGINT, least(ceil(dp_right), nx)::BIGINT)) AS ix
            FROM (
                SELECT
                    (dp_left - x0) / (x1 - x0) * nx AS dp_left,
                    (dp_right - x0) / (x1 - x0) * nx AS dp_right,
                    (dp_bottom - y0) / (y1 - y0) * ny AS dp_bottom,
                    (dp_top - y0) / (y1 - y0) * ny AS dp_top,
                    dp_count
                FROM {name}.dp_cells({release_id})
                WHERE dp_right > x0 AND dp_left < x1 AND dp_top > y0 AND dp_bottom < y1
            ) AS dp_scaled
        ) AS dp_strips
    ) AS dp_pieces
    WHERE dp_right > dp_left AND dp_top > dp_bottom
    GROUP BY ix, iy
) AS dp_sums USING (ix, iy)
ORDER BY iy ASC, ix ASC;
COMMENT ON MACRO TABLE {schema}.grid IS
    'The counts on an even grid of nx by ny, over the bounds or over x0 :=, y0 :=, x1 :=, y1 :=.';

CREATE MACRO {schema}.sample_points(n) AS TABLE
SELECT
    dp_left + random() * (dp_right - dp_left) AS x,
    dp_bottom + random() * (dp_top - dp_bottom) AS y
FROM (SELECT range AS dp_order, random() AS dp_draw FROM range(n)) AS dp_draws
ASOF JOIN (
    SELECT
        *,
        (sum(dp_count) OVER (ROWS UNBOUNDED PRECEDING) - dp_count) / sum(dp_count) OVER () AS dp_start
    FROM {name}.dp_cells({release_id})
    WHERE dp_count > 0
) AS dp_stacked ON dp_draw >= dp_start
ORDER BY dp_order;
COMMENT ON MACRO TABLE {schema}.sample_points IS
    'n synthetic points, drawn afresh from the cells. It costs no privacy budget.';
