ALTER TABLE {schema}.nodes ADD COLUMN side BIGINT;
COMMENT ON COLUMN {schema}.edges.src IS 'An id in nodes, on side 0.';
COMMENT ON COLUMN {schema}.edges.dst IS 'An id in nodes, on side 1. Each pair appears once.';
COMMENT ON COLUMN {schema}.nodes.side IS
    '0 for what src names, and 1 for what dst names. An id of a public list has a row on each.';
