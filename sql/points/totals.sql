SELECT
    (SELECT coalesce({count}, 0) FROM {rows}) AS kept,
    (SELECT coalesce({count}, 0) FROM {points} AS points) AS inside
