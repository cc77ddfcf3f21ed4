-- Noise goes into a table once: a view or macro would draw it again at every use.
-- A NULL argument would skip the UDF, hence the coalesce.
CREATE TEMPORARY TABLE noisy AS
SELECT with_noise(coalesce(exact, 0), rate) AS value
FROM cells;
