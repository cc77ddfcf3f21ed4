-- Consistency: the nearest hooks that a degree sequence can have. Gives (hook DOUBLE).
SELECT unnest(consistent_hooks(list(noisy_count), list(variance)), recursive := true)
FROM noisy_hooks
