SELECT degree, count(*) AS nodes
FROM {nodes}
GROUP BY degree
ORDER BY degree
