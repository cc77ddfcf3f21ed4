"""A graph's exact statistics. They leave this package through the meter only."""

from functools import cached_property

from dpsql.arrays import Columns
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot
from dpsql.source import Source
from dpsql.statements import identifier, statement

_TABLES = {"edges": "raw_edges", "nodes": "raw_nodes", "arcs": "raw_arcs"}


class RawGraph:
    def __init__(self, snapshot: Snapshot, meter: Meter, source: Source, src: str, dst: str):
        self.meter = meter
        self._snapshot = snapshot
        ends = {"src": _node_id(source, src, dst), "dst": _node_id(source, dst, src)}
        self._keep("edges", source=snapshot.rows(source), **ends)
        self._keep("nodes")

    @cached_property
    def degree_counts(self) -> Columns:
        return self._fetch("degree_counts")

    @cached_property
    def joint_degrees(self) -> Columns:
        return self._fetch("joint_degrees")

    @cached_property
    def triangles(self) -> Columns:
        self._keep("arcs")
        return self._fetch("triangles")

    def _keep(self, table: str, **fragments: str) -> None:
        self._snapshot.keep(_TABLES[table], statement(f"graph/{table}", **_TABLES, **fragments))

    def _fetch(self, statistic: str) -> Columns:
        return self._snapshot.fetch(statement(f"graph/{statistic}", **_TABLES))


def _node_id(source: Source, column: str, other: str) -> str:
    """The column in a type that both ends share, by a cast that no value can make fail."""
    name = identifier(column)
    types = {source.types[column], source.types[other]}
    if all(map(_is_integer, types)):
        return name if len(types) == 1 else f"TRY_CAST({name} AS HUGEINT)"
    if source.typed_text or not all(map(_is_number, types)):
        # Typed text prints back as it was written, so ids stay the same whichever type they got.
        return f"CAST({name} AS VARCHAR)"
    number = name if len(types) == 1 else f"TRY_CAST({name} AS DOUBLE)"
    return f"CASE WHEN isfinite(TRY_CAST({name} AS DOUBLE)) THEN {number} END"


def _is_integer(sql_type: str) -> bool:
    return sql_type.endswith(("INT", "INTEGER"))


def _is_number(sql_type: str) -> bool:
    is_decimal = sql_type.startswith("DECIMAL") and sql_type.endswith(")")
    return is_decimal or _is_integer(sql_type) or sql_type in ("FLOAT", "DOUBLE")
