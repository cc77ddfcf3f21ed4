SELECT edge.*, a.label AS src_group, b.label AS dst_group
FROM {edges} AS edge
JOIN {groups} AS a ON a.place = edge.src
JOIN {groups} AS b ON b.place = edge.dst
