-- 2.0 becomes 2, whatever the column's other values look like. As text, so no long id is rounded.
UPDATE {staged}
SET {column} = CASE WHEN {column} ^@ '-0' THEN '0' ELSE split_part({column}, '.', 1) END
WHERE contains({column}, '.0') AND regexp_full_match({column}, '-?(0|[1-9][0-9]*)\.0+')
