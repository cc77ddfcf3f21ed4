-- Whether the two columns look numbered apart: both start near 0, and one runs much farther.
SELECT
    greatest(min(src), min(dst)) <= 1
    AND greatest(max(src), max(dst)) > 1.25 * least(max(src), max(dst)) AS two_numberings
FROM (SELECT TRY_CAST({src} AS DOUBLE) AS src, TRY_CAST({dst} AS DOUBLE) AS dst FROM {source}) AS ids
