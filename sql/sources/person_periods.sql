-- Each person gets a new id in each period, so that every later step bounds and hides one person's
-- rows in one period. Two rows share an id exactly if they share a person and a period, whatever the
-- other rows are. The numbers themselves follow from all rows, but steps only group by them.
-- A rank compares ids in their own type and collation, which their text or their hash would not.
SELECT * EXCLUDE (person_period) REPLACE (
    CASE WHEN person IS NOT NULL AND person_period IS NOT NULL
        THEN dense_rank() OVER (ORDER BY person, person_period)
    END AS person
)
FROM (
    -- Truncating one of the most distant times would overflow.
    SELECT *, date_trunc({per}, CASE WHEN abs(year(time)) < 200000 THEN time END) AS person_period
    FROM ({rows})
)
