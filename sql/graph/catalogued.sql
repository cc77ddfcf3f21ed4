-- The rows whose item is in the public list, with its place there as the item. Ids are compared as
-- bytes: under a collation, one row could match several.
SELECT source_rows.* REPLACE (listed.place AS {item})
FROM {source}
JOIN {listed} AS listed ON encode(listed.id::VARCHAR) = encode(source_rows.{item})
