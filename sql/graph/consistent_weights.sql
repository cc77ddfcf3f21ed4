-- Consistency: ties by setting and weight, without the tails that noise made. Gives (ties DOUBLE).
SELECT unnest(consistent_weights(list(noisy_count), list(variance)), recursive := true)
FROM noisy_weights
