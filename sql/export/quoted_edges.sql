-- An id that would split the line or start a comment goes in double quotes, as in CSV.
SELECT
    CASE
        WHEN regexp_matches(COLUMNS(*), '[\s\pZ\pC",;#%]|^$')
        THEN '"' || replace(COLUMNS(*), '"', '""') || '"'
        ELSE COLUMNS(*)
    END
FROM ({edges})
