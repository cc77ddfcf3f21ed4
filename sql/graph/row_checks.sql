WITH pairs AS (SELECT src, dst FROM {source}),
edges AS ({edges}),
nodes AS ({nodes})
SELECT
    count(*) AS "rows",
    count(*) FILTER (src IS NULL OR dst IS NULL) AS "rows with a missing id",
    count(*) FILTER (src = dst) AS "self-loops",
    count(*) FILTER (src <> dst) - (SELECT count(*) FROM edges) AS "repeated pairs",
    (SELECT count(*) FROM edges) AS "edges",
    (SELECT count(*) FROM nodes) AS "nodes",
    (SELECT coalesce(max(degree), 0) FROM nodes) AS "largest degree"
FROM pairs
