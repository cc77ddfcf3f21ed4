SELECT (SELECT count(*) FROM {rows}) AS kept, (SELECT count(*) FROM {points} AS points) AS inside
