-- In a series, each step is named with the periods that it measured.
COMMENT ON TABLE {schema}.spending IS
    'Where the privacy budget went. The steps of each period sum to the epsilon spent on that period.';
UPDATE {schema}.spending SET step = {label} || step;
UPDATE {schema}.measurements SET statistic = {label} || statistic;
