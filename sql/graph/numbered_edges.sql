SELECT edge.* REPLACE (a.place AS src, b.place + {second_side} AS dst)
FROM {edges} AS edge
JOIN {places} AS a ON a.id = edge.src
JOIN {places} AS b ON b.id = edge.dst
