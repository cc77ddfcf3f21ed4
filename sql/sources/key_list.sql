-- The distinct ids as text, with any labels. The trip through bytes drops a column's collation.
CREATE TEMPORARY TABLE key_list AS
SELECT decode(COLUMNS(*))
FROM (SELECT DISTINCT encode(COLUMNS(*)) FROM {source}) AS ids
WHERE id IS NOT NULL
