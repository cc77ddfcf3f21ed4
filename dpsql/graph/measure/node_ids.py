"""Comparing node ids that come in different types, by casts that no value can make fail."""

import numpy as np
import pyarrow as pa

from dpsql.privacy.snapshot import Snapshot
from dpsql.source import Source
from dpsql.sql_types import is_fractional, is_integer
from dpsql.statements import identifier, statement
from dpsql.udf import arrow_array


def edge_rows(
    snapshot: Snapshot, source: Source, src: str, dst: str, listed: pa.ChunkedArray | None
) -> dict[str, str]:
    """SQL for the `source` and its two ends. With `listed` ids, an end is its place among them."""
    rows = snapshot.rows(source)
    if listed is None:
        types = {source.types[src], source.types[dst]}
        ends = {"src": node_id(source, src, types), "dst": node_id(source, dst, types)}
        return {"source": rows, **ends}
    places = pa.table([listed, arrow_array(np.arange(len(listed)))], ["id", "place"])
    ends = {"src": id_text(source, src), "dst": id_text(source, dst)}
    table = snapshot.offer("listed nodes", places)
    pairs = statement("graph/listed_pairs", source=rows, listed=table, **ends)
    return {"source": f"({pairs})", "src": "src", "dst": "dst"}


def node_id(source: Source, column: str, types: set[str]) -> str:
    """SQL for the column, in a type shared by all the id columns, which have these `types`."""
    name = identifier(column)
    if all(map(is_integer, types)):
        return name if len(types) == 1 else f"TRY_CAST({name} AS HUGEINT)"
    return id_text(source, column)


def id_text(source: Source, column: str) -> str:
    """SQL for the column as text, which each value alone decides."""
    name, own_type = identifier(column), source.types[column]
    text = f"CAST({name} AS VARCHAR)"
    if not is_fractional(own_type):
        return text
    # A DataFrame's integers become floats when one is missing. `load` spells 2.0 as 2 likewise.
    whole = f"CASE WHEN {name} = trunc({name}) THEN TRY_CAST({name} AS HUGEINT)::VARCHAR END"
    return f"CASE WHEN isfinite(TRY_CAST({name} AS DOUBLE)) THEN coalesce({whole}, {text}) END"
