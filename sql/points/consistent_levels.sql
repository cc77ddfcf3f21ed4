-- Consistency: the counts for the finest of several nested levels that best fit all their readings.
-- Gives (count DOUBLE).
SELECT unnest(consistent_levels(list(noisy_count), list(variance)), recursive := true)
FROM noisy_levels
