"""Find a graph's columns and node list from its options, and make the dry run's exact checks."""

from dataclasses import replace
from typing import Any

from numpy.random import Generator

from dpsql.db.catalog import Connection
from dpsql.db.statements import statement
from dpsql.errors import UsageError
from dpsql.graph.measure.one_side import catalogued_rows
from dpsql.graph.measure.raw import edge_rows
from dpsql.graph.methods import make_graph
from dpsql.graph.options import Options
from dpsql.graph.private_nodes import check_node_rows, check_some_node_is_listed, node_inputs
from dpsql.graph.traits import Traits
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.public.keys import Keys, Listing, read_keys
from dpsql.public.python_lists import as_column
from dpsql.publish import request
from dpsql.releases.store import Contents
from dpsql.sources import meanings
from dpsql.sources.columns import choose_pair, edge_pairs, find_column
from dpsql.sources.inputs import Input, Role
from dpsql.sources.source import Source

MOST_GROUPS = 1000  # Their table has a noisy cell for each pair of groups.
_NO_WEIGHT = "rows whose weight is missing or infinite"
_LISTED_CHECKS = {
    "rows with a missing id": "rows with a missing or unlisted id",
    "nodes": "listed nodes with an edge",
}
_TWO_NUMBERINGS = (
    "the two columns look like two numberings, such as of users and of films, whose equal ids "
    "would become one node. If so, keep them apart with --bipartite."
)
_LIST_IS_THE_ENDS = (
    "the node list is exactly the ids that have an edge. If it was made from the edges, it gives "
    "away who has one."
)


class Request(request.Request):
    def __init__(self, connection: Connection, options: Options, source: Source) -> None:
        self._options = options
        self.period = options.period
        time = request.time_input(source, list(source.types), options)
        taken = [each.column for each in time.values()]
        types = {column: kind for column, kind in source.types.items() if column not in taken}
        src, dst = _choose_ends(types, options)
        ends = {"src": src, "dst": dst}
        listed = [
            end for end in ends if options.public_nodes is not None and end != options.protect
        ]
        if listed:
            given = options.public_nodes, options.node_id, options.null
            listing = Listing("--public-nodes", *given, None, options.group, options.encoding)
            listing = listing._replace(ends=tuple(ends[end] for end in listed))
            self.keys = (read_keys(connection, listing, source),)
        self._traits = _traits_of(options, *self.keys)
        if options.private_nodes is not None:
            self.inputs_beside = node_inputs(source, options.node_id, *options.group)
        elif options.group is not None:
            _check_groups(options.group, len(self._traits.groups[1]))
        self.needs_rows = (
            bool(self.keys or time) or not self._traits.is_plain or options.protect != "pair"
        )
        unlisted = (column for end, column in ends.items() if end not in listed)
        if self.needs_rows and any(map(source.copy_splits_ids, unlisted)):
            raise UsageError(
                "This release copies rows, and would take spellings that the ids' collation holds "
                "equal for different nodes. Give each id one spelling in a view, as with lower(), "
                "under a collation that compares bytes."
            )
        roles = {end: Role.KEY if end in listed else Role.NODE for end in ends}
        self.inputs = {end: Input(ends[end], role) for end, role in roles.items()} | time
        if options.weight is not None:
            others = [column for column in types if column not in (src, dst)]
            weight = find_column(others, options.weight, "--weight")
            self.inputs["weight"] = Input(weight, Role.NUMBER)

    def outline(self) -> tuple[dict[str, Any], list[str]]:
        """Give the ids apart as well, since an edge list holds them but no groups."""
        _, ids = super().outline()
        traits = self._traits
        values = traits.group_values if traits.labels is None else traits.groups[1]
        groups = [] if values is None else values.to_pylist()
        labels = [label for label in (traits.group, *groups) if isinstance(label, str)]
        return {"ids": ids}, ids + labels

    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        return make_graph(rows, self._options, self._traits, generator)

    def check_values(self, rows: Source) -> None:
        if (values := self._traits.group_values) is not None:
            check_some_node_is_listed(rows, self.inputs_beside["label"].column, values)

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> request.Findings:
        checks, warnings = self._check_edges(snapshot)
        if (values := self._traits.group_values) is not None:
            of_groups, more = check_node_rows(snapshot, values)
            return checks | of_groups, warnings + more
        if self._traits.catalogue is not None:
            of_list, more = _check_catalogue(snapshot, self._traits)
            return checks | of_list, warnings + more
        return checks, warnings

    def _check_edges(self, snapshot: Snapshot) -> request.Findings:
        listed = self._traits.nodes
        rows = edge_rows(snapshot, self._traits)
        edges = statement("graph/edges", source="pairs")
        nodes = statement("graph/nodes", edges="edges")
        query = statement("graph/row_checks", source=rows, edges=edges, nodes=nodes)
        checks = snapshot.fetch_figures(query)
        warnings = [] if checks["edges"] else [request.NO_ROWS]
        if self._traits.bipartite:
            del checks["self-loops"]
        if "weight" in self.inputs:
            unweighed = "count(*) FILTER (NOT coalesce(isfinite(weight), false))"
            checks |= snapshot.fetch_figures(f'SELECT {unweighed} AS "{_NO_WEIGHT}" FROM {rows}')
        if listed is None:
            query = statement("graph/numberings", source=rows)
            if not self._traits.bipartite and any(snapshot.fetch_figures(query).values()):
                warnings.append(_TWO_NUMBERINGS)
            return checks, warnings
        ids = f"SELECT unnest([src, dst]) % {len(listed)} AS id FROM {rows} WHERE src <> dst"
        used = snapshot.fetch_figures(f"SELECT count(DISTINCT id) AS ids FROM ({ids})")["ids"]
        if used == len(listed) and not checks["rows with a missing id"]:
            warnings.append(_LIST_IS_THE_ENDS)
        renamed = {_LISTED_CHECKS.get(check, check): value for check, value in checks.items()}
        return renamed | {"listed nodes": len(listed)}, warnings


def _traits_of(options: Options, listed: Keys | None = None) -> Traits:
    traits = Traits(
        group=options.group_column,
        directed=options.directed,
        bipartite=options.bipartite,
        weighted=options.weighted,
        counts_rows=options.count_rows,
        protect=options.protect,
    )
    if options.private_nodes is not None:
        return replace(traits, group_values=as_column(options.group[traits.group], "--group"))
    if listed is None:
        return traits
    if options.protect != "pair":
        return replace(traits, catalogue=listed.values)
    has_more = listed.has_other_columns
    return replace(traits, nodes=listed.values, labels=listed.labels, drops_columns=has_more)


def _check_catalogue(snapshot: Snapshot, traits: Traits) -> request.Findings:
    assert traits.catalogue is not None
    item, size = traits.other_end, len(traits.catalogue)
    query = f'SELECT count(*) AS "rows", count(DISTINCT {item}) AS ids'
    found = snapshot.fetch_figures(f"{query} FROM {catalogued_rows(snapshot, traits)}")
    named = snapshot.fetch_figures(f"SELECT count({item}) AS n FROM {snapshot.rows}")["n"]
    checks = {
        "rows with an unlisted id": named - found["rows"],
        "listed nodes": size,
        "listed nodes with an edge": found["ids"],
    }
    if not found["rows"]:
        return checks, [request.NO_ROWS] if named else []
    return checks, [_LIST_IS_THE_ENDS] if (found["ids"], found["rows"]) == (size, named) else []


def _choose_ends(types: dict[str, str], options: Options) -> tuple[str, str]:
    columns, likely = list(types), edge_pairs(types)
    if len(columns) == 2 and not any(map(meanings.is_time, columns, types.values())):
        likely = likely or [(columns[0], columns[1])]
    src, dst = choose_pair(columns, options.src, options.dst, likely, ("--src", "--dst"))
    if not options.bipartite:
        _check_one_kind_of_node(src, dst)
    elif options.protect in ("src", "dst"):
        _check_protected_side(options.protect, {"src": src, "dst": dst})
    return src, dst


def _check_one_kind_of_node(src: str, dst: str) -> None:
    for one, other in ((src, dst), (dst, src)):
        if meanings.is_person(one) and meanings.is_thing(other):
            raise UsageError(
                f"{one!r} names people and {other!r} things, so equal ids in the two would become "
                "one node. Keep the sides apart with --bipartite."
            )


def _check_protected_side(protected: str, columns: dict[str, str]) -> None:
    (other,) = columns.keys() - {protected}
    if meanings.is_person(columns[other]) and not meanings.identifies_a_person(columns[protected]):
        raise UsageError(
            f"--protect {protected} would hide each {columns[protected]!r}, but the people seem "
            f"to be in {columns[other]!r}. Hide them with --protect {other}, or rename that "
            "column in a view."
        )


def _check_groups(column: str, groups: int) -> None:
    if not 0 < groups <= MOST_GROUPS:
        raise UsageError(
            f"The list has {groups:,} groups in {column!r}, and --group takes 1 to "
            f"{MOST_GROUPS:,}. Choose a column of fewer, larger groups."
        )
