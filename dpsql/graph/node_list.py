"""The public node list, read from a table, a file or a Python list before anything is charged."""

import math
import operator
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa

from dpsql import catalog
from dpsql.arguments import check_location, check_text
from dpsql.catalog import Connection
from dpsql.columns import find_column
from dpsql.errors import DpsqlError, FileError, UsageError
from dpsql.files.load import load
from dpsql.files.load.formats import stem_and_suffix
from dpsql.files.load.header import has_usual_names, looks_like_data
from dpsql.graph.measure.node_ids import id_text
from dpsql.opening import scratch_database
from dpsql.privacy.snapshot import LocalSnapshot
from dpsql.source import Source, find_source, find_table
from dpsql.sql_types import is_numeric
from dpsql.statements import statement
from dpsql.views import files_named, lineage

_ID_COLUMNS = ("id", "node_id", "node")
_SPREADSHEETS = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_SCRATCH_TABLE = "nodes"
_GIVE_A_PUBLIC_LIST = (
    "so it could give away who has an edge. Give a list that is public whatever the edges are, "
    "such as a staff directory in a table or file of its own, or range(n) in Python. The edges "
    "need no join with it: those to unlisted nodes are left out."
)


@dataclass(frozen=True)
class NodeList:
    ids: pa.ChunkedArray  # distinct and ascending; BIGINT or VARCHAR
    file: Path | None = None


def read_node_list(
    connection: Connection,
    given: Any,
    column: str | None,
    edges: Path | Source,
    null: str | None = None,
) -> NodeList:
    """Files and lists pass through a scratch database, so they replace no table."""
    if not isinstance(given, str | Path) and isinstance(given, Iterable):
        if _is_networkx(given):
            raise DpsqlError(f"public_nodes comes from a networkx graph, {_GIVE_A_PUBLIC_LIST}")
        if column is not None:
            raise UsageError("node_id names a column, and a list of ids has none. Leave it out.")
        with scratch_database() as scratch:
            load(scratch, _as_column(given), table=_SCRATCH_TABLE)
            return NodeList(_ids(scratch, find_table(scratch, _SCRATCH_TABLE), None))
    check_location("public_nodes", given)
    if isinstance(edges, Source) and edges.remote and not Path(given).expanduser().is_file():
        nodes: Path | Source = edges.remote.engine.find(str(given))
    else:
        nodes = find_source(connection, given)
    _check_apart(connection, nodes, edges)
    if isinstance(nodes, Source):
        return NodeList(_ids(connection, nodes, column))
    with scratch_database() as scratch:
        _load_file(scratch, nodes, column, null)
        return NodeList(_ids(scratch, find_table(scratch, _SCRATCH_TABLE), column), nodes)


def _ids(connection: Connection, source: Source, column: str | None) -> pa.ChunkedArray:
    column = _id_column(list(source.types), column)
    source.check_ids(column)
    is_number = is_numeric(source.types[column])
    source = source.reading({"id": column}, copied=True)
    with catalog.own_cursor(connection) as cursor:
        rows = LocalSnapshot(cursor).rows(source)
        cursor.execute(statement("graph/node_list", id=id_text(source, column), source=rows))
        changed = "TRY_CAST(id AS BIGINT)::VARCHAR IS DISTINCT FROM id"
        whole = catalog.scalar(cursor, f"SELECT count(*) = 0 FROM node_list WHERE {changed}")
        id_type = "BIGINT" if is_number and whole else "VARCHAR"
        ordered = cursor.sql(f"SELECT id::{id_type} FROM node_list ORDER BY 1")
        return ordered.arrow().read_all().column(0)


def _id_column(columns: list[str], named: str | None) -> str:
    if named is not None:
        return find_column(columns, named, "--node-id")
    usual = [column for column in columns if column.lower() in _ID_COLUMNS or len(columns) == 1]
    if len(usual) != 1:
        raise UsageError(
            f"Cannot tell which column holds the ids. Give --node-id one of: {', '.join(columns)}."
        )
    return usual[0]


def _is_networkx(given: Any) -> bool:
    """A graph or one of its views, or the keys of a view."""
    kinds = type(getattr(given, "_mapping", given)).__mro__
    return any(kind.__module__.startswith("networkx.") for kind in kinds)


def _as_column(given: Any) -> pa.Table:
    if hasattr(given, "columns") or isinstance(given, bytes):
        raise UsageError(
            "public_nodes takes one column of ids. A whole table goes to `load` first."
        )
    values = given.to_pylist() if hasattr(given, "to_pylist") else given
    ids = [id for value in values if (id := _plain_id(value)) is not None]
    if all(isinstance(id, int) and abs(id) < 2**63 for id in ids):
        return pa.table({"id": pa.array(ids, pa.int64())})
    return pa.table({"id": pa.array(map(str, ids), pa.string())})


def _plain_id(value: Any) -> int | str | None:
    kind = type(value).__name__
    if kind in ("NoneType", "NAType"):  # pandas' too, without importing it
        return None
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return int(value) if value.is_integer() else str(value)
    if isinstance(value, str | UUID):
        check_text("An id in public_nodes", str(value))
        return str(value)
    try:
        return operator.index(value)
    except TypeError:
        raise UsageError(f"public_nodes holds a {kind}. Give ids as numbers or text.") from None


def _load_file(scratch: Connection, path: Path, column: str | None, null: str | None) -> None:
    """`load` takes a spreadsheet's first text for a name. In a lone column it may well be an id."""
    family = _SPREADSHEETS.get(stem_and_suffix(path)[1])
    rows: list[tuple[Any, ...]] = []
    if family and column is None:
        with suppress(FileError):  # it is raised again below, unless the header was its cause
            load(scratch, path, table=_SCRATCH_TABLE, format=f"{family}-no-header", null=null)
            rows = scratch.sql(f"FROM {_SCRATCH_TABLE} LIMIT 10").fetchall()
    first, *others = [str(row[0]) for row in rows if len(row) == 1] or ["id"]
    if has_usual_names([first]):
        load(scratch, path, table=_SCRATCH_TABLE, null=null, replace=True)
    elif others and all(looks_like_data([id]) for id in others) and not looks_like_data([first]):
        raise UsageError(
            f"The first line of {path.name}, {first!r}, could be a column's name or an id. If it "
            "is a name, give it as --node-id. If it is an id, add a line above it that says id."
        )


def _check_apart(connection: Connection, nodes: Path | Source, edges: Path | Source) -> None:
    """A list taken from the edges would show who has one."""
    with catalog.own_cursor(connection) as cursor:
        if isinstance(nodes, Path) and nodes.resolve() in catalog.database_files(cursor):
            raise FileError(f"{nodes} is an open database. Name one of its tables as the nodes.")
    if nodes == edges or _origins(connection, nodes) & _origins(connection, edges):
        raise DpsqlError(f"--public-nodes reads the edges' own source, {_GIVE_A_PUBLIC_LIST}")


def _origins(connection: Connection, source: Path | Source) -> set[object]:
    """Tables and files. A file is known by its inode too, which hard links share."""
    if isinstance(source, Path):
        tables, files = set[object](), {source.resolve(), *files_named(source)}
    else:
        found = lineage(connection, source)
        tables, files = set(found.tables), set(found.files)
    stats = (file.stat() for file in files if file.is_file())
    return tables | files | {(stat.st_dev, stat.st_ino) for stat in stats if stat.st_ino}
