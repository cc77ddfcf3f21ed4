-- The caller has checked that any table of this name is one that dpsql loaded.
CREATE OR REPLACE {kind} {table} AS
{query}
