CREATE OR REPLACE TABLE {table} (centre DOUBLE, variance DOUBLE, allowance DOUBLE);
COMMENT ON TABLE {table} IS
    'What the margins of the totals over all periods are made from: one row for each of those, in their order.';
COMMENT ON COLUMN {table}.centre IS 'The sum of every period''s unbiased noisy count.';
COMMENT ON COLUMN {table}.variance IS 'The variance of that sum''s noise.';
COMMENT ON COLUMN {table}.allowance IS 'How far the true count may be above it, apart from the noise.';
