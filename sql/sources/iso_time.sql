-- ISO 8601 text, without its offset. A bare cast would take 3/4/20 for a day in the year 3.
-- The first two branches are quicker ways for the commonest spellings.
TRY_CAST(CASE
    WHEN {is_plain} THEN {text}
    WHEN regexp_full_match({text}, '\d\d\d\d-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+][01]\d(:[0-5]\d)?)?')
        THEN left({text}, 19)
    ELSE regexp_extract(
        regexp_replace(upper(trim({text})), '(T\d\d)(Z?)$', '\1:00'),
        '^(\d\d\d\d[-/]\d\d?[-/]\d\d?([T ]\d\d?:\d\d(:\d\d)?){optional})([.,]\d+)? ?(Z|UTC|[-+][01]\d(:?[0-5]\d)?)?$',
        1
    )
END AS TIMESTAMP)
