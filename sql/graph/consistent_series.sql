-- Consistency: the nearest dK-2 series with no negative count and no more than the noisy total.
-- Gives (edges DOUBLE).
SELECT unnest(consistent_series(list(noisy_count), list(variance)), recursive := true)
FROM noisy_series
