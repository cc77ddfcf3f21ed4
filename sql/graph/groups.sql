-- The groups' column may itself be called community, and then replaces that one.
ALTER TABLE {schema}.nodes DROP COLUMN IF EXISTS {column};
ALTER TABLE {schema}.nodes ADD COLUMN {column} {group_type};
COMMENT ON COLUMN {schema}.nodes.community IS 'The number of the node''s group, from 0 for the largest.';
COMMENT ON COLUMN {schema}.nodes.{column} IS 'The node''s real group, from the public list.';

CREATE TABLE {schema}.group_mixing (group_a {group_type}, group_b {group_type}, edges BIGINT);
COMMENT ON TABLE {schema}.group_mixing IS 'The synthetic edges, counted by pair of groups.';
COMMENT ON COLUMN {schema}.group_mixing.group_a IS
    'The group of src. Where edges have no direction or sides, the larger of the two groups.';
COMMENT ON COLUMN {schema}.group_mixing.group_b IS 'The group at the other end.';
COMMENT ON COLUMN {schema}.group_mixing.edges IS 'How many rows of edges join them, if any do.';
