-- 13,4 becomes 13.4, whatever the column's other values look like.
UPDATE {staged}
SET {column} = replace({column}, ',', '.')
WHERE contains({column}, ',') AND regexp_full_match({column}, {pattern})
