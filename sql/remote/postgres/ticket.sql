sha256(
    decode('{secret}', 'hex') || float8send(coalesce(x, 'NaN')) || float8send(coalesce(y, 'NaN'))
    || int8send(row_number() OVER (
        PARTITION BY CAST(person AS text) COLLATE "C", float8send(x), float8send(y)
    ))
    || convert_to(CAST(person AS text), getdatabaseencoding())
)
