-- There is no TRY_CAST, but CASE keeps its order for anything that depends on a row.
CASE WHEN length({text}) <= 1000 AND {text} COLLATE "C" ~ '{pattern}' THEN CAST({text} AS numeric) END
