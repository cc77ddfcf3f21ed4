-- Every value of an edge list as text. Each line is split on its own, whatever the others hold.
CREATE OR REPLACE TEMPORARY TABLE {staged} AS
WITH lines AS (
    SELECT coalesce(line, '') AS line
    FROM read_csv(
        {file},
        auto_detect = false, hive_partitioning = false, header = false,
        compression = {compression}, skip = {skip}, max_line_size = {max_line_size},
        delim = '', quote = '', escape = '', columns = { line: 'VARCHAR' },
        strict_mode = true
    )
),
split AS (
    SELECT CASE
        -- Short cuts for the usual lines; the last branch would split them the same way.
        WHEN regexp_full_match(line, '[\w.-]+( [\w.-]+)*') THEN string_split(line, ' ')
        WHEN regexp_full_match(line, '[\w.-]+(\t[\w.-]+)*') THEN string_split(line, chr(9))
        WHEN regexp_full_match(line, {numbers_line})
            THEN list_filter(
                string_split(replace(line, chr(9), ' '), ' '), lambda field: field <> ''
            )
        WHEN regexp_matches(line, {sure_comment}) THEN NULL
        ELSE list_transform(
            flatten(list_transform(
                [regexp_replace(line, {trailing_comment}, '')],
                lambda content: CASE
                    WHEN regexp_matches(content, {inner_tab})
                        AND NOT regexp_full_match(content, {numbers_line})
                        THEN regexp_extract_all(content, {tab_field})
                    ELSE regexp_extract_all(content, {blank_field})
                END
            )),
            lambda field: regexp_replace(field, {quoted_field}, '\1')
        )
    END AS fields,
    line < '&' AND regexp_matches(line, '^[ \t]*[#%]') AS is_marked
    FROM lines
)
SELECT
    CASE
        WHEN len(fields) IN (0, {width}) THEN false
        WHEN is_marked THEN true
        ELSE error('a row has another number of values')
    END AS is_comment,
    is_marked,
    {columns}
FROM split
