-- A ledger without these has no limit per period, and no charge to single periods.
CREATE TABLE {ledger}.calendar (unit VARCHAR NOT NULL, time_column VARCHAR NOT NULL);
COMMENT ON TABLE {ledger}.calendar IS
    'At most one row. With it, settings.epsilon_limit applies to each such period of that column.';

CREATE TABLE {ledger}.spans (
    release_id VARCHAR NOT NULL,
    time_column VARCHAR NOT NULL,
    clock VARCHAR NOT NULL,
    start TIMESTAMP NOT NULL,
    stop TIMESTAMP NOT NULL
);
COMMENT ON TABLE {ledger}.spans IS 'The charges that read only rows from start up to stop.';
