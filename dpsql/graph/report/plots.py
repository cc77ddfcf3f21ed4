"""The charts and the network's picture, as figures of a size that does not grow with it.

Each has a `table` of what it draws, whose first row is the heading.
"""

import math
from collections.abc import Sequence

import networkx as nx
import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.report.words import Words
from dpsql.graph.scores.network import Network
from dpsql.graph.scores.profile import Profile
from dpsql.graph.traits import Traits
from dpsql.report.figures import Figure, clipped, distinct_labels

_COLOURS = "#1d4f91", "#d9730d"
_MOST_BARS, _MOST_DOTS = 40, 1000  # More would show more detail, on a larger page.
_LONGEST_TICK = 14  # A longer name of a group would crowd out its chart.
_SIDE = 100_000  # The network is laid out on whole numbers up to this.
_MOST_NODES, _MOST_LINKS = 450, 10_000  # networkx lays out under 500 nodes quickly.
_PATIENCE = 30  # The walk jumps after this many steps without a new node.
# Colour-blind readers can tell Paul Tol's colours apart. Grey is for all other groups.
_GROUP_COLOURS = (
    *("#332288", "#cc6677", "#44aa99", "#ddcc77", "#88ccee", "#882255", "#117733", "#aa4499"),
    *("#999933", "#ee7733", "#222222", "#b8bec8"),
)


def degree_plot(degrees: dict[str, Ints], unit: str) -> Figure:
    """Plot one or two named cumulative degree distributions."""
    curves, table = [], [["Degree of", "Degree", "Nodes with at least this"]]
    for (name, each), colour in zip(degrees.items(), _COLOURS, strict=False):
        values, nodes = np.unique(each[each > 0], return_counts=True)
        kept = slice(None, None, math.ceil(len(values) / _MOST_DOTS))
        x, y = values[kept].tolist(), np.cumsum(nodes[::-1])[::-1][kept].tolist()
        curves.append({"name": name, "colour": colour, "x": x, "y": y})
        table += [[name, *point] for point in zip(x, y, strict=True)]
    return {
        "type": "curves",
        "curves": curves,
        "across": unit,
        "up": "nodes with at least this many",
        "legend": list(zip(_COLOURS, degrees, strict=True)) if curves[1:] else [],
        "table": table,
    }


def joint_degree_plot(profile: Profile, words: Words) -> Figure:
    edges = profile.edges_by_bands(profile.largest_degree)
    edges = edges + np.triu(edges, 1).T
    # No whole number falls in the second band.
    kept = np.flatnonzero((np.arange(len(edges)) != 1) & (edges.sum(axis=0).cumsum() > 0))
    limits = [(math.ceil(2 ** (band / 2)), math.ceil(2 ** ((band + 1) / 2)) - 1) for band in kept]
    labels = [f"{low:,}" if low == high else f"{low:,}–{high:,}" for low, high in limits]
    titles = "degree at one end", "degree at the other end"
    return _heat_map(edges[np.ix_(kept, kept)], labels, titles, words.pairs)


def mixing_plot(edges: Ints, labels: list[str], words: Words) -> Figure:
    titles = words.sides or ("group at one end", "group at the other end")
    if words.rows != words.pairs:
        titles = "group that sends", "group that receives"
    return _heat_map(edges, labels, titles, words.rows)


def weight_plot(weights: Floats, words: Words) -> Figure:
    """Draw a bar for each weight if there are few, as with ratings, or else for each octave."""
    values, edges = np.unique(weights, return_counts=True)
    title = "weight"
    if len(values) > _MOST_BARS:
        octaves = np.sign(weights) * np.ldexp(0.5, np.frexp(weights)[1])
        values, edges = np.unique(octaves, return_counts=True)
        title = "weight, from this to twice this"
    labels = [f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.6g}" for value in values]
    heading = [title.capitalize(), words.rows.capitalize()]
    return {
        "type": "bars",
        "labels": labels,
        "counts": edges.tolist(),
        "across": title,
        "unit": words.rows,
        "table": [heading, *zip(values.tolist(), edges.tolist(), strict=True)],
    }


def _heat_map(edges: Ints, labels: list[str], titles: Sequence[str], unit: str) -> Figure:
    """`titles` name the rows, and then the columns."""
    counts, ticks = edges.tolist(), [clipped(label, _LONGEST_TICK) for label in labels]
    if len(set(ticks)) < len(ticks):
        ticks = [f"no. {place + 1}" for place in range(len(labels))]
        labels = [f"{label} ({tick})" for label, tick in zip(labels, ticks, strict=True)]
    cells = [
        [first, second, count]
        for first, row in zip(labels, counts, strict=True)
        for second, count in zip(labels, row, strict=True)
        if count
    ]
    return {
        "type": "heat",
        "labels": labels,
        "ticks": ticks,
        "counts": counts,
        "up": titles[0],
        "across": titles[1],
        "unit": unit,
        "table": [[each[:1].upper() + each[1:] for each in (*titles, unit)], *cells],
    }


def group_names(traits: Traits, most: int) -> list[str]:
    labels = traits.groups[1][:most].to_pylist()
    return distinct_labels("(missing)" if label is None else label for label in labels)


def network_plot(network: Network, words: Words) -> Figure:
    generator = np.random.default_rng(0)
    nodes = _sample(network, generator)
    place = np.full(network.size, -1)
    place[nodes] = np.arange(len(nodes))
    links = place[network.skeleton[(place >= 0)[network.skeleton].all(axis=1)]]
    thinned = len(links) > _MOST_LINKS
    links = generator.permutation(links)[:_MOST_LINKS]
    graph = nx.empty_graph(len(nodes))
    graph.add_edges_from(links.tolist())
    # Pieces with no link between them would fly apart, so a hidden node holds them all.
    graph.add_edges_from(((-1, node) for node in range(len(nodes))), weight=0.3)
    layout = nx.spring_layout(graph, iterations=80, seed=0)
    x, y = np.rint(_SIDE * np.array([layout[node] for node in range(len(nodes))])).T.astype(int)
    kinds, names = _kinds(network, nodes, words)
    degrees = network.degrees[nodes]
    dots = [(names[kind], degree) for kind, degree in zip(kinds, degrees.tolist(), strict=True)]
    heading = words.neighbours.capitalize()
    return {
        "type": "network",
        "x": x.tolist(),
        "y": y.tolist(),
        "links": links.tolist(),
        "opacity": round(min(0.8, 25 / max(len(links), 1) ** 0.5), 2),
        "sizes": (4 + 9 * np.sqrt(degrees / degrees.max())).round(1).tolist(),
        "kinds": kinds.tolist(),
        "colours": _GROUP_COLOURS,
        "texts": [(name, f"{heading}: {degree:,}") for name, degree in dots],
        "legend": list(zip(_GROUP_COLOURS, names, strict=False)) if len(names) > 1 else [],
        "nodes": len(nodes),
        "thinned": thinned,
        "table": [("Dot", heading), *sorted(dots, key=lambda dot: -dot[1])],
    }


def _kinds(network: Network, nodes: Ints, words: Words) -> tuple[Ints, list[str]]:
    """Return the kind by which each node is coloured, and the kinds' names."""
    traits = network.traits
    if traits.group:
        names = group_names(traits, len(_GROUP_COLOURS) + 1)
        if len(names) > len(_GROUP_COLOURS):
            names[-2:] = ["other groups"]
        return np.minimum(traits.node_groups[nodes], len(_GROUP_COLOURS) - 1), names
    if words.sides:
        return (network.count(network.dst)[nodes] > 0).astype(np.int64), list(words.sides)
    return np.zeros(len(nodes), np.int64), ["A node"]


def _sample(network: Network, generator: np.random.Generator) -> Ints:
    """Take the nodes on a random walk, which stay linked where a uniform sample would not."""
    linked = np.flatnonzero(network.degrees)
    if len(linked) <= _MOST_NODES:
        return linked
    half = network.adjacency
    ties = half + half.T
    node, idle = int(network.degrees.argmax()), 0
    seen = {node}
    while len(seen) < _MOST_NODES:
        near = ties.indices[ties.indptr[node] : ties.indptr[node + 1]]
        node = int(generator.choice(near if idle < _PATIENCE else linked))
        idle = idle + 1 if node in seen else 0
        seen.add(node)
    return np.array(sorted(seen))
