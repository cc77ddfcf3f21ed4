ALTER TABLE {schema}.nodes ADD COLUMN in_degree BIGINT;
ALTER TABLE {schema}.nodes ADD COLUMN out_degree BIGINT;
COMMENT ON COLUMN {schema}.edges.src IS 'Where the arc starts: an id in nodes.';
COMMENT ON COLUMN {schema}.edges.dst IS 'Where it ends. A mutual pair has an arc each way.';
COMMENT ON COLUMN {schema}.nodes.degree IS 'The node''s synthetic neighbours, in either direction.';
COMMENT ON COLUMN {schema}.nodes.in_degree IS 'The synthetic arcs that end at the node.';
COMMENT ON COLUMN {schema}.nodes.out_degree IS 'The synthetic arcs that start at the node.';
