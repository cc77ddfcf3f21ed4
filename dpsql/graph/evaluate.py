"""Compare a released graph with the edges that it was made from. Nothing here is private."""

from dataclasses import replace

from dpsql.db.statements import statement
from dpsql.graph.estimate.losses import Loss
from dpsql.graph.measure.raw import summed_edges
from dpsql.graph.options import Options
from dpsql.graph.scores.network import Network, read_network, released_network
from dpsql.graph.scores.profile import Profile, compare, compare_structure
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
    end = Role.NODE if released.traits.nodes is None else Role.KEY
    inputs = {
        name: Input(column, Role.NUMBER if name == "weight" else end)
        for name, column in columns.items()
    }
    stored = release.about["parameters"].get("options", {})
    times = Options(**{name: stored[name] for name in _TIME_OPTIONS if name in stored})
    inputs |= time_input(source, list(source.types), times)
    with source.reading(inputs, copied=True).during(times.period).local_snapshot() as snapshot:
        true = _true_network(snapshot, released.traits)
    metrics = [
        *compare(Profile(true), Profile(released)),
        *compare_structure(true, released),
        *compare_traits(true, released),
    ]
    return [
        replace(each, released=None) if lacks_weights and "weight" in each.metric else each
        for each in metrics
    ]


def _true_network(snapshot: LocalSnapshot, traits: Traits) -> Network:
    snapshot.keep(_PAIRS, summed_edges(snapshot, traits))
    rows = statement("graph/weighed_arcs", pairs=_PAIRS)
    if traits.nodes is None:
        nodes = statement("graph/nodes", edges=_PAIRS)
        place = "row_number() OVER (ORDER BY id) - 1"
        snapshot.keep(_PLACES, f"SELECT id, {place} AS place FROM ({nodes})")
        rows = statement("graph/numbered_edges", edges=f"({rows})", places=_PLACES, second_side=0)
    return read_network(snapshot.cursor, rows, traits)
