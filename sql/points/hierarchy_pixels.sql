-- The logical grid and the domain under the centre of each square of a lattice over the view.
WITH spans AS (
    SELECT
        leaf_id,
        ceil((greatest(xmin, {xmin}) - {xmin}) / ({xmax} - {xmin}) * {side} - 0.5)::BIGINT AS west,
        ceil((least(xmax, {xmax}) - {xmin}) / ({xmax} - {xmin}) * {side} - 0.5)::BIGINT AS east,
        ceil((greatest(ymin, {ymin}) - {ymin}) / ({ymax} - {ymin}) * {side} - 0.5)::BIGINT AS south,
        ceil((least(ymax, {ymax}) - {ymin}) / ({ymax} - {ymin}) * {side} - 0.5)::BIGINT AS north
    FROM {schema}.cells
    WHERE xmax > {xmin} AND xmin < {xmax} AND ymax > {ymin} AND ymin < {ymax}
), strips AS (
    SELECT spans.*, grid.id AS grid, domain.density, unnest(range(west, east)) AS ix
    FROM spans
    JOIN {schema}.hierarchy AS leaf ON leaf.id = spans.leaf_id
    JOIN {schema}.hierarchy AS grid ON grid.id = leaf.parent_id
    JOIN {schema}.hierarchy AS domain ON domain.id = grid.parent_id
)
SELECT ix, unnest(range(south, north)) AS iy, grid, density AS domain_density
FROM strips
