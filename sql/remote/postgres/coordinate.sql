-- A number as a double. PostgreSQL raises on overflow and on underflow, so what is too large
-- becomes NULL, as does NaN, which orders above all; and what is too small moves away from zero.
CASE
    WHEN abs({number}) < {smallest} THEN CAST(sign({number}) AS float8) * {smallest}
    WHEN abs({number}) <= 1.7976931348623157e308 THEN CAST({number} AS float8)
END
