-- Whether the two columns look numbered apart: both start near 0, and one runs much farther.
SELECT
    greatest(min(src), min(dst)) <= 1
    AND greatest(max(src), max(dst)) > 1.25 * least(max(src), max(dst)) AS two_numberings
FROM (
    SELECT
        CASE WHEN regexp_matches(CAST(src AS VARCHAR), '^[0-9]{1,15}$') THEN CAST(src AS BIGINT) END AS src,
        CASE WHEN regexp_matches(CAST(dst AS VARCHAR), '^[0-9]{1,15}$') THEN CAST(dst AS BIGINT) END AS dst
    FROM {source}
) AS ids
