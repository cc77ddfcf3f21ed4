-- Consistency: triangles per degree class, given its wedges. Gives (triangles DOUBLE).
SELECT unnest(consistent_triangles(list(noisy_count), list(variance)), recursive := true)
FROM noisy_profile
