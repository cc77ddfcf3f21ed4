-- What summed_edges.sql gives, as the rows that a release would have.
SELECT src, dst, forward_total / 1e9 AS weight FROM {pairs} WHERE forward_total IS NOT NULL
UNION ALL
SELECT dst, src, backward_total / 1e9 FROM {pairs} WHERE backward_total IS NOT NULL
