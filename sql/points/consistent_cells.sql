-- Consistency: the cells to publish from a quadtree's noisy counts. Gives (cell BIGINT, count DOUBLE).
SELECT unnest(consistent_cells(list(cell), list(noisy_count), list(weight)), recursive := true)
FROM noisy_tree
