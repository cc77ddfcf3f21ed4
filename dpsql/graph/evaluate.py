"""Compare a released graph with the edges that it was made from. Nothing here is private."""

from dataclasses import replace

import pyarrow as pa

from dpsql.db.statements import statement
from dpsql.graph.estimate.losses import Loss
from dpsql.graph.measure.one_side import catalogued_rows
from dpsql.graph.measure.projection import keep_listed_rows
from dpsql.graph.measure.raw import row_amount, summed_edges
from dpsql.graph.options import Options
from dpsql.graph.scores.hidden import compare_hidden
from dpsql.graph.scores.margins import compare_margins
from dpsql.graph.scores.network import Network, read_network, released_network
from dpsql.graph.scores.profile import compare, compare_structure, profiles
from dpsql.graph.scores.traits import compare_traits
from dpsql.graph.stored import stored_losses
from dpsql.graph.traits import Traits
from dpsql.privacy.snapshot import LocalSnapshot
from dpsql.publish.request import time_input
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release
from dpsql.sources.inputs import Input, Role
from dpsql.sources.source import Source

_PAIRS, _PLACES = "evaluated_pairs", "evaluated_places"
_TIME_OPTIONS = ("time", "period", "time_format", "time_zone")


def evaluate(release: Release, source: Source, columns: dict[str, str]) -> list[Metric]:
    released = released_network(release)
    lacks_weights = Loss.WEIGHTS in stored_losses(release)
    if lacks_weights:  # The error is then all of the real weight, as for an empty release.
        traits = replace(released.traits, weighted=True)
        released = replace(released, traits=traits, weights=0 * released.weights)
    stored = release.about["parameters"].get("options", {})
    times = Options(**{name: stored[name] for name in _TIME_OPTIONS if name in stored})
    inputs = _inputs(columns, released.traits) | time_input(source, list(source.types), times)
    with source.reading(inputs, copied=True).during(times.period).snapshot() as snapshot:
        assert isinstance(snapshot, LocalSnapshot)
        true = _true_network(snapshot, released.traits)
    if released.traits.group_values is not None:
        true, released = _in_one_numbering(true, released)
    metrics = [
        *compare(*profiles(true, released)),
        *compare_structure(true, released),
        *compare_traits(true, released),
        *compare_hidden(true, released),
    ]
    metrics += compare_margins(release, true, metrics)
    return [
        replace(each, released=None) if lacks_weights and "weight" in each.metric else each
        for each in metrics
    ]


def _inputs(columns: dict[str, str], traits: Traits) -> dict[str, Input]:
    roles = dict.fromkeys(("src", "dst"), Role.NODE if traits.nodes is None else Role.KEY)
    if traits.catalogue is not None:
        roles[traits.other_end] = Role.KEY
    roles["weight"] = Role.NUMBER
    return {name: Input(column, roles[name]) for name, column in columns.items() if name in roles}


def _true_network(snapshot: LocalSnapshot, traits: Traits) -> Network:
    if traits.catalogue is not None:
        return _true_on_catalogue(snapshot, traits, len(traits.catalogue))
    snapshot.keep(_PAIRS, summed_edges(snapshot, traits))
    rows = statement("graph/weighed_arcs", pairs=_PAIRS)
    if traits.nodes is not None:
        return read_network(snapshot.cursor, rows, traits)
    nodes = statement("graph/nodes", edges=_PAIRS)
    if traits.group_values is not None:
        listed = keep_listed_rows(snapshot, traits.group_values)
        nodes = statement("graph/node_groups", nodes=nodes, listed=listed)
    snapshot.keep(_PLACES, f"SELECT *, row_number() OVER (ORDER BY id) - 1 AS place FROM ({nodes})")
    if traits.group_values is not None:
        places = snapshot.fetch_table(f"SELECT label FROM {_PLACES} ORDER BY place")["label"]
        traits = replace(traits, labels=pa.chunked_array([traits.group_values]).take(places))
    rows = statement("graph/numbered_edges", edges=f"({rows})", places=_PLACES, second_side=0)
    return read_network(snapshot.cursor, rows, traits)


def _true_on_catalogue(snapshot: LocalSnapshot, traits: Traits, listed: int) -> Network:
    """Number the nodes as in the release: listed ids by their places, and the others after them."""
    parts = {"source": catalogued_rows(snapshot, traits), "amount": row_amount(traits)}
    rows = statement("graph/catalogue_edges", **parts, person=traits.protect, listed=listed)
    return read_network(snapshot.cursor, rows, traits)


def _in_one_numbering(true: Network, released: Network) -> tuple[Network, Network]:
    """Put the released nodes after the true ones, so that both number their groups alike."""
    first, second = true.traits.labels, released.traits.labels
    assert first is not None and second is not None
    labels = pa.chunked_array([*first.chunks, *second.cast(first.type).chunks], first.type)
    traits, skipped = replace(true.traits, labels=labels), len(first)
    moved = Network(traits, released.src + skipped, released.dst + skipped, released.weights)
    return replace(true, traits=traits), moved
