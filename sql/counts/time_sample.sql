-- How many of the first times can be read, and the shape of one that cannot, without its value.
SELECT
    count(nullif(trim(text), '')) AS written,
    count(time) AS readable,
    regexp_replace(
        regexp_replace(left(max(text) FILTER (time IS NULL), 30), '\pN', '9', 'g'), '\pL', 'x', 'g'
    ) AS shape
FROM {rows}
