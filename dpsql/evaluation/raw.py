"""Reading a source's exact figures, for `evaluate`. Nothing here is private."""

from dpsql import catalog
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError
from dpsql.evaluation import graphs, ranges
from dpsql.evaluation.metric import Metric, relative
from dpsql.graph.measure.node_ids import edge_rows
from dpsql.points.box import Box
from dpsql.points.measure.raw import point_rows
from dpsql.privacy.snapshot import LocalSnapshot
from dpsql.release import Release
from dpsql.source import Source
from dpsql.statements import identifier, statement


def compare_with_source(
    release: Release, source: Source, columns: dict[str, str | None]
) -> list[Metric]:
    used = {option: column for option, column in columns.items() if column is not None}
    _check_columns(source, *used.values())
    source = source.reading(used, copied=True)
    compare = _compare_graph if release.kind == "graph" else _compare_points
    with catalog.own_cursor(release.connection) as cursor:
        return compare(release, cursor, source, used)


def _check_columns(source: Source, *columns: str) -> None:
    for column in columns:
        if column not in source.types:
            raise DpsqlError(
                f"{source.label} no longer has the column {column!r}, which the release was made "
                "from. Load the same data again."
            )


def _compare_graph(
    release: Release, cursor: Connection, source: Source, columns: dict[str, str]
) -> list[Metric]:
    rows = edge_rows(
        LocalSnapshot(cursor), source, columns["src"], columns["dst"], release.listed_ids()
    )
    edges = statement("graph/edges", **rows)
    return graphs.compare(graphs.profile(cursor, edges), graphs.released_profile(release))


def _compare_points(
    release: Release, cursor: Connection, source: Source, columns: dict[str, str]
) -> list[Metric]:
    table = LocalSnapshot(cursor).rows(source)
    if "person" in columns:
        table = f"(FROM {table} WHERE {identifier(columns['person'])} IS NOT NULL)"
    x, y = identifier(columns["x"]), identifier(columns["y"])
    parameters = release.about["parameters"]
    around = Box(*parameters["bounds"]) if parameters["coordinates"] == "lonlat" else None
    rows = point_rows(table, x, y, around)
    cells = ranges.occupied_cells(release)
    view = ranges.view_of(release, cells)
    true, total = ranges.counted_lattice(cursor, f"({rows})", view)
    return [
        relative("total", total, float(cells["count"].sum())),
        *ranges.compare(true, ranges.released_lattice(release, view), total),
    ]
