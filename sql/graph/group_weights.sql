ALTER TABLE {schema}.group_mixing ADD COLUMN weight DOUBLE;
COMMENT ON COLUMN {schema}.group_mixing.weight IS
    'The total synthetic weight of those rows. NULL if the weights did not stand out.';
