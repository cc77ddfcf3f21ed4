-- The caller has checked that any table of these names is one that dpsql wrote.
CREATE OR REPLACE TABLE {schema}.regions ({key} {key_type}, count DOUBLE);
COMMENT ON TABLE {schema}.regions IS {regions_comment};
COMMENT ON COLUMN {schema}.regions.{key} IS 'The region''s key. NULL stands for outside all polygons.';
COMMENT ON COLUMN {schema}.regions.count IS
    'The estimated count, in about.count_unit. A cell on the border adds the share that lies inside.';

CREATE OR REPLACE TABLE {schema}.region_shapes (region {key_type}, geometry VARCHAR);
COMMENT ON TABLE {schema}.region_shapes IS {region_shapes_comment};
COMMENT ON COLUMN {schema}.region_shapes.region IS 'The key in regions.';
COMMENT ON COLUMN {schema}.region_shapes.geometry IS 'The polygon, as WKT.';
