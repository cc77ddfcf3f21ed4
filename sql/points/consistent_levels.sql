-- Consistency: counts for the finest of several nested levels, which are never negative and add up.
-- Gives (count DOUBLE).
SELECT unnest(consistent_levels(list(noisy_count), list(variance)), recursive := true)
FROM noisy_levels
