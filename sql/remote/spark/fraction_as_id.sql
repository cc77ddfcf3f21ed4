-- 7.0 is the id 7.
CASE
    WHEN CAST({column} AS STRING) IN ('NaN', 'Infinity', '-Infinity') THEN {not_finite}
    WHEN {column} % 1 = 0
        THEN coalesce(CAST(try_cast({column} AS DECIMAL(38, 0)) AS STRING), CAST({column} AS STRING))
    ELSE CAST({column} AS STRING)
END
