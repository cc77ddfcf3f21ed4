CREATE TABLE {schema}.hierarchy (
    id BIGINT,
    parent_id BIGINT,
    level VARCHAR,
    count DOUBLE,
    area DOUBLE,
    density DOUBLE
);
COMMENT ON TABLE {schema}.hierarchy IS
    'Domains, their logical grids, and those grids'' leaves. It holds each point once per level: filter on level before you sum. To draw a map, use cells.';
COMMENT ON COLUMN {schema}.hierarchy.id IS 'Unique across the three levels.';
COMMENT ON COLUMN {schema}.hierarchy.parent_id IS 'The id one level up; NULL for a domain.';
COMMENT ON COLUMN {schema}.hierarchy.level IS 'domain, logical_grid or leaf.';
COMMENT ON COLUMN {schema}.hierarchy.count IS {count_comment};
COMMENT ON COLUMN {schema}.hierarchy.area IS 'In about.area_unit.';
COMMENT ON COLUMN {schema}.hierarchy.density IS {density_comment};

CREATE TABLE {schema}.cells (
    leaf_id BIGINT,
    xmin DOUBLE,
    ymin DOUBLE,
    xmax DOUBLE,
    ymax DOUBLE,
    count DOUBLE,
    density DOUBLE
);
COMMENT ON TABLE {schema}.cells IS
    'Disjoint rectangles that tile the bounds: the table to chart. They differ in size, so colour by density.';
COMMENT ON COLUMN {schema}.cells.leaf_id IS 'The id in hierarchy of the leaf that this is part of.';
COMMENT ON COLUMN {schema}.cells.xmin IS 'The left or western edge, included.';
COMMENT ON COLUMN {schema}.cells.ymin IS 'The lower or southern edge, included.';
COMMENT ON COLUMN {schema}.cells.xmax IS 'The right or eastern edge, excluded except at the bounds.';
COMMENT ON COLUMN {schema}.cells.ymax IS 'The upper or northern edge, excluded except at the bounds.';
COMMENT ON COLUMN {schema}.cells.count IS {count_comment};
COMMENT ON COLUMN {schema}.cells.density IS {density_comment};
