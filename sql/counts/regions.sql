CREATE TABLE {schema}.regions (region {key_type}, {properties} area DOUBLE, geometry VARCHAR);
COMMENT ON TABLE {schema}.regions IS 'The public zones, for drawing a map.';
COMMENT ON COLUMN {schema}.regions.region IS 'The polygon''s key, or the H3 cell.';
COMMENT ON COLUMN {schema}.regions.area IS 'In about.area_unit.';
COMMENT ON COLUMN {schema}.regions.geometry IS 'The polygon, as WKT.';
