-- Some locales write the typographic minus sign, U+2212.
UPDATE {staged}
SET {column} = '-' || {column}[2:]
WHERE starts_with({column}, '−')
