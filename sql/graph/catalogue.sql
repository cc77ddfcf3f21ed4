COMMENT ON TABLE {schema}.nodes IS
    'Every id of the public list, with or without an edge, and the synthetic nodes of the other side.';
COMMENT ON COLUMN {schema}.nodes.id IS
    'On the listed side, a real id. On the other, a fresh id that is not in the list and does not join to real ones.';
COMMENT ON COLUMN {schema}.nodes.side IS '0 for what src names, and 1 for what dst names.';
