SELECT
    count(*) FILTER (level = 'domain') AS domains,
    count(*) FILTER (level = 'logical_grid') AS grids,
    count(*) FILTER (level = 'leaf') AS leaves,
    (SELECT count(*) FROM {schema}.cells) AS cells
FROM {schema}.hierarchy
