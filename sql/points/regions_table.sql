-- The caller has checked that any table of this name is one that dpsql wrote.
CREATE OR REPLACE TABLE {table} ({key} {key_type}, count DOUBLE);
COMMENT ON TABLE {table} IS {table_comment};
COMMENT ON COLUMN {table}.{key} IS 'The region''s key. NULL stands for outside all polygons.';
COMMENT ON COLUMN {table}.count IS
    'The estimated count, in about.count_unit. A cell on the border adds the share that lies inside.';
