-- A row's weight in billionths, within ±10¹⁸. One that is missing or infinite adds nothing.
CASE
    WHEN isfinite({weight}) THEN CAST(greatest(least({weight}, 1e18), -1e18) * 1e9 AS HUGEINT)
    ELSE 0
END
