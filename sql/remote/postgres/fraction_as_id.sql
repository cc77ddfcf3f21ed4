-- 7.0 is the id 7. A float goes through text, since its direct cast keeps only 15 digits.
CASE
    WHEN CAST({column} AS text) IN ('NaN', 'Infinity', '-Infinity') THEN {not_finite}
    ELSE CAST(trim_scale(CAST(CAST({column} AS text) AS numeric)) AS text)
END
