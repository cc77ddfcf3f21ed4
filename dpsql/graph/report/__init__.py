"""What a graph's report shows, with a confidence interval for each real figure that has one."""

from typing import Any

import numpy as np

from dpsql.graph.estimate.losses import CONFIDENCE, Loss
from dpsql.graph.group_mixing import stored_mixing_limits
from dpsql.graph.report import plots
from dpsql.graph.report.intervals import graph_errors
from dpsql.graph.report.words import Words
from dpsql.graph.scores import traits as scores
from dpsql.graph.scores.distances import share
from dpsql.graph.scores.network import Network, released_network
from dpsql.graph.scores.profile import Profile
from dpsql.graph.stored import stored_losses, stored_readings
from dpsql.releases.release import Release
from dpsql.report.figures import Figure
from dpsql.report.forecast import Rerun

# The page has room for this many groups in its table, and in its heat map.
_GROUPS_LISTED, _GROUPS_DRAWN = 12, 50


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    """Nothing is rerun, since the intervals follow from the release's own readings."""
    network = released_network(release)
    profile = Profile(network)
    words = Words.of(release, network.traits)
    contents = {
        "words": words,
        "graph": profile,
        "traits": network.traits,
        "empty": not profile.edges,
        "rows": len(network.src),
        "sides": [np.count_nonzero(network.count(end)) for end in (network.src, network.dst)],
        "reciprocity": scores.reciprocity(network),
        "mean_weight": scores.mean_weight(network),
    }
    if network.traits.group:
        contents |= {
            "within": scores.within_share(network),
            "groups": _largest_groups(release, network),
        }
    if not profile.edges:
        return contents
    return contents | {
        "errors": graph_errors(release, network),
        "why_no_errors": "this release does not hold the measurements that it was built from",
        "confidence": CONFIDENCE,
        "kept": kept_traits(release, network),
        "lost": stored_losses(release),
        "Loss": Loss,
        "drawn": {"figures": _pictures(network, profile, words)},
    }


def kept_traits(release: Release, network: Network) -> set[str]:
    """List what the page may say that the release keeps, as `evaluate` names it."""
    if release.mostly_noise:
        return set()
    traits, lost = network.traits, stored_losses(release)
    has_degrees = Loss.DEGREES not in lost
    has_groups = bool(traits.group) and Loss.GROUP_MIXING not in lost
    steps = stored_readings(release) if has_groups else {}  # Older versions measured no flows.
    applies = {
        "degrees": has_degrees and not traits.bipartite,
        "group mixing": has_groups,
        "group flows": traits.directed and "direction by groups" in steps and has_groups,
        "weight flows": traits.weighted and "weight flows" in steps and has_groups,
        "reciprocity": traits.directed and Loss.RECIPROCITY not in lost,
        "weights": traits.weighted,
        # Hidden hubs are at the ends of many edges, and their degrees are extrapolated.
        "dK-2": traits.protect == "pair" and Loss.DEGREE_MIXING not in lost,
    }
    for end, arcs in (("src", "out-degrees"), ("dst", "in-degrees")):
        is_faint = {Loss.OTHER_SIDE, Loss.RARE_IDS, Loss.POPULARITY} & lost
        is_lost = end == traits.other_end and bool(is_faint)
        applies[f"{end} degrees"] = has_degrees and traits.bipartite and not is_lost
        applies[arcs] = traits.directed and Loss.ARC_DEGREES not in lost
    return {name for name in applies if applies[name]}


def _largest_groups(release: Release, network: Network) -> list[dict[str, Any]]:
    """Give the rows of the mixing table, each of which adds up to its `total`."""
    sizes, edges = np.bincount(network.traits.groups[0]), scores.edges_by_groups(network)
    listed, totals = edges[:_GROUPS_LISTED, :_GROUPS_LISTED], edges.sum(axis=1)
    limits = stored_mixing_limits(release, network.traits)
    if not (network.traits.directed or network.traits.bipartite):
        limits |= {cell[::-1]: each for cell, each in limits.items()}
    weights = scores.edges_by_groups(network, np.abs(network.weights))
    weights = weights[:_GROUPS_LISTED, :_GROUPS_LISTED] / (np.abs(network.weights).sum() or 1)
    return [
        {
            "label": label,
            "nodes": sizes[group],
            "edges": listed[group].tolist(),
            "limits": [limits.get((group, other)) for other in range(len(listed))],
            "weights": weights[group].tolist(),
            "others": totals[group] - listed[group].sum(),
            "total": totals[group],
            "within": share(edges[group, group], totals[group]),
            "shades": np.sqrt(listed[group] / max(listed.max(), 1)).round(2).tolist(),
        }
        for group, label in enumerate(plots.group_names(network.traits, _GROUPS_LISTED))
    ]


def _pictures(network: Network, profile: Profile, words: Words) -> dict[str, Figure]:
    traits = network.traits
    pictures = {
        "network": plots.network_plot(network, words),
        "degrees": plots.degree_plot({words.neighbours: network.degrees}, words.neighbours),
        "joint": plots.joint_degree_plot(profile, words),
    }
    if traits.directed or traits.bipartite:
        names = words.sides or ("arcs sent", "arcs received")
        degrees = map(network.count, (network.src, network.dst))
        pictures["ends"] = plots.degree_plot(dict(zip(names, degrees, strict=True)), words.rows)
    if traits.group and len(traits.groups[1]) > _GROUPS_LISTED:
        labels = plots.group_names(traits, _GROUPS_DRAWN)
        edges = scores.edges_by_groups(network)[:_GROUPS_DRAWN, :_GROUPS_DRAWN]
        pictures["mixing"] = plots.mixing_plot(edges, labels, words)
    if traits.weighted:
        pictures["weights"] = plots.weight_plot(network.weights, words)
    return pictures
