-- The k with k/side <= position < (k + 1)/side, by the very floats that are the cells' edges.
-- The product alone can round across an edge, so it only names the nearest one.
CAST(round({position} * {side}) AS BIGINT)
- CASE WHEN {position} < round({position} * {side}) / {side} THEN 1 ELSE 0 END
