-- ISO 8601 text, without its offset. A bare cast would take 3/4/20 for a day in the year 3.
TRY_CAST(regexp_extract(
    regexp_replace(upper({text}), '(T\d\d)(Z?)$', '\1:00'),
    '^(\d\d\d\d[-/]\d\d?[-/]\d\d?([T ]\d\d?:\d\d(:\d\d)?)?)([.,]\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?$',
    1
) AS TIMESTAMP)
