"""Comparing node ids that come in different types, by casts that no value can make fail."""

from dpsql.source import Source
from dpsql.sql_types import is_fractional, is_integer
from dpsql.statements import identifier


def edge_ends(source: Source, src: str, dst: str) -> dict[str, str]:
    """SQL for an edge's two ends."""
    types = {source.types[src], source.types[dst]}
    return {"src": node_id(source, src, types), "dst": node_id(source, dst, types)}


def node_id(source: Source, column: str, types: set[str]) -> str:
    """SQL for the column, in a type shared by all the id columns, which have these `types`."""
    name, own_type = identifier(column), source.types[column]
    if all(map(is_integer, types)):
        return name if len(types) == 1 else f"TRY_CAST({name} AS HUGEINT)"
    text = f"CAST({name} AS VARCHAR)"
    # Typed text prints back as it was written, so ids stay the same whichever type they got.
    if source.typed_text or not is_fractional(own_type):
        return text
    # A DataFrame's integers become floats when one of them is missing.
    whole = f"CASE WHEN {name} = trunc({name}) THEN TRY_CAST({name} AS HUGEINT)::VARCHAR END"
    return f"CASE WHEN isfinite(TRY_CAST({name} AS DOUBLE)) THEN coalesce({whole}, {text}) END"
