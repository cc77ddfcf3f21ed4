COMMENT ON COLUMN {schema}.nodes.community IS 'The number of the node''s group, from 0 for the largest.';
COMMENT ON COLUMN {schema}.nodes.{column} IS 'The node''s real group, from the public list.';
