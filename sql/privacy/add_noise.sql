-- Noise goes into a table once: a view or macro would draw it again at every use.
-- A NULL argument would skip the UDF, hence the coalesce.
CREATE TEMPORARY TABLE noisy_counts AS
SELECT add_laplace_noise(coalesce(exact_count, 0), rate) AS noisy_count
FROM exact_counts;
