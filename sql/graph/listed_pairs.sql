-- Each row's ends as places in the public list, or NULL. Ids are compared as bytes: under a
-- collation one end could match several, and one protected pair would become several edges.
SELECT source_rows.* REPLACE (a.place AS src, b.place + {second_side} AS dst)
FROM {source}
LEFT JOIN {listed} AS a ON encode(a.id::VARCHAR) = encode(source_rows.src)
LEFT JOIN {listed} AS b ON encode(b.id::VARCHAR) = encode(source_rows.dst)
