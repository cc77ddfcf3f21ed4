-- How many of the first times can be read, and the shape of one that cannot, without its digits.
SELECT
    count(nullif(trim(text), '')) AS written,
    count(time) AS readable,
    left(regexp_replace(max(text) FILTER (time IS NULL), '[0-9]', '9', 'g'), 30) AS shape
FROM {rows}
