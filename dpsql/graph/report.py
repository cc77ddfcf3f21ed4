"""What a graph's report shows, with the error to expect from releasing the release again."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from dpsql.arrays import Ints
from dpsql.db.catalog import Connection, own_cursor
from dpsql.graph import plots
from dpsql.graph.drawing import SIDES, group_names, network_plot
from dpsql.graph.network import Network, released_network
from dpsql.graph.profile import Profile, compare, network_profile
from dpsql.graph.scores import traits as scores
from dpsql.graph.scores.distances import share
from dpsql.graph.traits import Traits
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release
from dpsql.report.figures import Figure
from dpsql.report.forecast import NoForecastError, Rerun, check_signal, forecast, runs_within

_GROUPS_LISTED, _GROUPS_DRAWN = 12, 50
_EDGES_IN_ALL_RUNS = 600_000  # a few seconds
# The worst error in this many reruns is above the median error 15 times in 16.
_LEAST_RUNS = 4
# The reruns that each statistic needs. Degrees sum many noisy values, so one rerun is much like the
# next. dK-2, triangles and transitivity have no forecast: a synthetic graph mixes and clusters as
# the method assumes, so reruns miss most of their error on some real graphs.
# Neighbours' votes, in with out, and strengths have none for the same reason.
_RUNS_NEEDED = {
    **dict.fromkeys(("degrees", "out-degrees", "in-degrees", "src degrees", "dst degrees"), 1),
    **dict.fromkeys(("nodes", "edges", "largest degree", "assortativity"), _LEAST_RUNS),
    **dict.fromkeys(("within groups", "group mixing", "arcs", "reciprocity"), _LEAST_RUNS),
    "mean weight": _LEAST_RUNS,
}


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    network = released_network(release)
    profile = network_profile(release.connection, network)
    contents = {"graph": profile, "traits": network.traits, "empty": not profile.edges}
    contents |= _figures(network)
    if contents["empty"]:
        return contents
    return contents | {
        **forecast(lambda: graph_errors(release, profile, rerun)),
        "drawn": {"figures": _pictures(network, profile)},
    }


def _figures(network: Network) -> dict[str, Any]:
    traits = network.traits
    figures: dict[str, Any] = {"rows": len(network.src)}
    if traits.group:
        figures |= {"within": scores.within_share(network), "groups": _largest_groups(network)}
    if traits.directed:
        figures["reciprocity"] = scores.reciprocity(network)
    if traits.bipartite:
        ends = network.src, network.dst
        figures["sides"] = [np.count_nonzero(network.count(end)) for end in ends]
    if traits.weighted:
        figures["mean_weight"] = scores.mean_weight(network)
    return figures


def _largest_groups(network: Network) -> list[dict[str, Any]]:
    groups = network.traits.groups[0]
    mixing = scores.group_mixing(network)
    if network.traits.bipartite:
        mixing = mixing + mixing.T
    edges = _edges_by_groups(network)[:_GROUPS_LISTED, :_GROUPS_LISTED]
    sizes, ends = np.bincount(groups), mixing.sum(axis=1)
    return [
        {
            "label": label,
            "nodes": sizes[group],
            "ends": ends[group],
            "within": share(mixing[group, group], ends[group]),
            "edges": edges[group].tolist(),
            "shades": np.sqrt(edges[group] / max(edges.max(), 1)).round(2).tolist(),
        }
        for group, label in enumerate(group_names(network.traits, _GROUPS_LISTED))
    ]


def _edges_by_groups(network: Network) -> Ints:
    edges = scores.group_mixing(network)[:_GROUPS_DRAWN, :_GROUPS_DRAWN].copy()
    if not network.traits.bipartite:
        np.fill_diagonal(edges, edges.diagonal() // 2)
    return edges


def _pictures(network: Network, profile: Profile) -> dict[str, Figure]:
    traits = network.traits
    pictures = {
        "network": network_plot(network),
        "degrees": plots.degree_plot({"links": network.degrees}),
        "joint": plots.joint_degree_plot(profile),
    }
    if traits.directed or traits.bipartite:
        names = ("sent", "received") if traits.directed else SIDES
        degrees = map(network.count, (network.src, network.dst))
        pictures["ends"] = plots.degree_plot(dict(zip(names, degrees, strict=True)))
    if traits.group and len(traits.groups[1]) > _GROUPS_LISTED:
        labels = group_names(traits, _GROUPS_DRAWN)
        pictures["mixing"] = plots.mixing_plot(_edges_by_groups(network), labels, traits.bipartite)
    if traits.weighted:
        pictures["weights"] = plots.weight_plot(network.weights)
    return pictures


def graph_errors(release: Release, profile: Profile, rerun: Rerun) -> list[Metric]:
    """The worst error in the reruns, for the statistics that can be forecast."""
    if release.about["method"] != "smooth-dk":
        raise NoForecastError(
            "this method can change a graph too much for it to stand in for the truth"
        )
    check_signal(release)
    network = released_network(release)
    if network.traits.protect != "pair":
        raise NoForecastError(
            "much of the error comes from hubs, which are what this release hides"
        )
    with rerun() as workspace, own_cursor(release.connection) as cursor:
        columns = "src, dst" + ", weight" * network.traits.weighted
        edges = cursor.sql(f"SELECT {columns} FROM {release.schema}.edges").arrow()
        workspace.connection.from_arrow(edges).create("stand_in")
        options = _same_traits(workspace.connection, network.traits)

        def run() -> list[Metric]:
            again = workspace.release_graph(
                "stand_in",
                release.about["epsilon_exact"],
                from_url="",
                method=release.about["method"],
                replace=True,
                **options,
            )
            check_signal(again)
            made = released_network(again)
            shape = compare(profile, network_profile(again.connection, made))
            return shape + scores.compare_traits(network, made)

        runs = [run() for _ in range(runs_within(_EDGES_IN_ALL_RUNS, profile.edges))]
    worst = [max(items, key=lambda item: item.error) for items in zip(*runs, strict=True)]
    return [item for item in worst if len(runs) >= _RUNS_NEEDED.get(item.metric, math.inf)]


def _same_traits(workspace: Connection, traits: Traits) -> dict[str, Any]:
    """The options of a rerun. Any node list goes into the workspace, to be read as a table."""
    options: dict[str, Any] = {"directed": traits.directed, "bipartite": traits.bipartite}
    if traits.weighted:
        options["weight"] = "weight"  # counted rows are in it by now
    if traits.nodes is not None:
        listed = pa.table([traits.nodes], ["id"])
        if traits.labels is not None:
            listed = listed.append_column("label", traits.labels)
            options["group"] = "label"
        workspace.from_arrow(listed).create("listed")
        options["public_nodes"] = "listed"
    return options
