-- The groups' column may itself be called community, and then replaces that one.
ALTER TABLE {schema}.nodes DROP COLUMN IF EXISTS {column};
ALTER TABLE {schema}.nodes ADD COLUMN {column} {group_type};
COMMENT ON COLUMN {schema}.nodes.{column} IS 'The synthetic node''s group. It stands for no real node''s.';

CREATE TABLE {schema}.group_mixing (
    group_a {group_type}, group_b {group_type}, edges BIGINT, low BIGINT, high BIGINT
);
COMMENT ON TABLE {schema}.group_mixing IS 'The synthetic edges, counted by pair of groups.';
COMMENT ON COLUMN {schema}.group_mixing.group_a IS
    'The group of src. Where edges have no direction or sides, each pair of groups appears once.';
COMMENT ON COLUMN {schema}.group_mixing.group_b IS 'The group at the other end.';
COMMENT ON COLUMN {schema}.group_mixing.edges IS 'How many rows of edges join them, if any do.';
COMMENT ON COLUMN {schema}.group_mixing.low IS
    'The lower end of a 95% confidence interval for the real count. NULL if there is none.';
COMMENT ON COLUMN {schema}.group_mixing.high IS 'The upper end. NULL if there is none.';
