-- Spaces around a value are padding, as in `alice, bob`.
UPDATE {staged}
SET {column} = nullif(trim({column}, ' '), '')
WHERE {column} LIKE ' %' OR {column} LIKE '% '
