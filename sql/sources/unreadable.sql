-- How many of these values can be read, and the shape of one that cannot, with no digit or letter.
SELECT
    count(nullif(trim(text), '')) AS written,
    count(value) AS readable,
    regexp_replace(
        regexp_replace(left(max(text) FILTER (value IS NULL), 30), '\pN', '9', 'g'), '\pL', 'x', 'g'
    ) AS shape
FROM {rows}
