-- Consistency: edges per pair of degree classes, which add up to the degrees. Gives (edges DOUBLE).
SELECT unnest(consistent_mixing(list(noisy_count), list(variance)), recursive := true)
FROM noisy_series
