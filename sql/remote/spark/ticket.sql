sha2(
    concat_ws(
        ' ', '{secret}', coalesce(x + 0, 0), coalesce(y + 0, 0), x IS NULL,
        row_number() OVER (PARTITION BY CAST(CAST(person AS STRING) AS BINARY), x, y ORDER BY x),
        person
    ),
    256
)
