-- The distinct ids as text. The trip through bytes drops the column's collation.
CREATE TEMPORARY TABLE key_list AS
SELECT decode(id) AS id
FROM (SELECT DISTINCT encode(id) AS id FROM {source}) AS ids
WHERE id IS NOT NULL
