WITH edges AS MATERIALIZED ({edges}),
nodes AS ({nodes}),
grouped AS ({grouped})
SELECT
    count(*) AS "node rows",
    count(*) FILTER (label < 0) AS "node rows with no listed group",
    (
        SELECT count(*)
        FROM (SELECT id FROM {listed} WHERE label >= 0 GROUP BY id HAVING min(label) < max(label))
        WHERE id IS NOT NULL
    ) AS "ids with several listed groups",
    (SELECT count(*) FROM nodes) AS "nodes",
    (SELECT count(*) FROM nodes) - (SELECT count(*) FROM grouped) AS "nodes with no listed group",
    (
        SELECT count(*) FROM edges
        SEMI JOIN grouped AS a ON a.id = edges.src
        SEMI JOIN grouped AS b ON b.id = edges.dst
    ) AS "edges with a listed group at both ends"
FROM {listed}
