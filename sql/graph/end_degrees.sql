-- Nodes by their number of ties at one end: by out-degree, in-degree, or degree on one side.
SELECT degree, count(*) AS nodes
FROM (SELECT count(*) AS degree FROM {ties} GROUP BY {end}) AS degrees
GROUP BY degree
