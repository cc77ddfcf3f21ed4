-- For this transaction only. Floats print exactly; the planner, which has no statistics on a
-- query's own tables, joins by hashing; and no time goes into compiling one-off queries.
SELECT
    set_config('extra_float_digits', '3', true),
    set_config('standard_conforming_strings', 'on', true),
    set_config('enable_nestloop', 'off', true),
    set_config('jit', 'off', true),
    has_database_privilege(current_database(), 'TEMP')
    AND current_setting('transaction_read_only') = 'off' AS stores_rows
