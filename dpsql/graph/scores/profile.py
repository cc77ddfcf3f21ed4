"""The figures of any graph's skeleton, and how far two graphs are apart in them."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate.louvain import louvain
from dpsql.graph.estimate.tables import cross_counts
from dpsql.graph.scores import shape
from dpsql.graph.scores.distances import in_sorted_order, share, total_variation
from dpsql.graph.scores.network import Network
from dpsql.releases.metric import Metric, absolute, relative

_NODES_PER_HUB = 100  # The hubs are the top 1% of nodes.


class Profile:
    """The statistics of a network's skeleton, in which a mutual pair of arcs is one edge."""

    def __init__(self, network: Network) -> None:
        self._ends, self.degrees = network.skeleton.T, network.degrees
        self.nodes, self.edges = int(np.count_nonzero(self.degrees)), len(network.skeleton)
        self.largest_degree = int(self.degrees.max(initial=0))
        self.triangles, self.clustering = shape.triangles_and_mean_clustering(
            network.skeleton, self.degrees
        )

    @property
    def transitivity(self) -> float:
        return shape.transitivity(self.triangles, self.degrees)

    @property
    def assortativity(self) -> float:
        return shape.assortativity(self._ends.T, self.degrees)

    def edges_by_bands(self, largest: int) -> Ints:
        """Count edges by their lower and higher degree, in half octaves up to `largest`."""
        size = int(2 * np.log2(max(largest, 1))) + 1
        bands = (2 * np.log2(self.degrees.clip(1))).astype(np.int16)[self._ends]
        return cross_counts(bands.min(axis=0), bands.max(axis=0), size)


def profiles(*networks: Network) -> list[Profile]:
    """Profile the networks side by side, since counting triangles frees the interpreter."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(Profile, networks))


def compare(true: Profile, released: Profile) -> list[Metric]:
    largest = max(true.largest_degree, released.largest_degree)
    return [
        relative("nodes", true.nodes, released.nodes),
        relative("edges", true.edges, released.edges),
        relative("largest degree", true.largest_degree, released.largest_degree),
        in_sorted_order("degrees", true.degrees, released.degrees),
        total_variation("dK-2", true.edges_by_bands(largest), released.edges_by_bands(largest)),
        absolute("assortativity", true.assortativity, released.assortativity),
        relative("triangles", true.triangles, released.triangles),
        absolute("transitivity", true.transitivity, released.transitivity),
        absolute("clustering", true.clustering, released.clustering),
    ]


def compare_structure(true: Network, released: Network) -> list[Metric]:
    """Compare the communities, components and hubs."""
    both = true, released
    with ThreadPoolExecutor(2) as threads:
        sizes = list(threads.map(_component_sizes, both))
        modularities = list(threads.map(lambda each: louvain(each.skeleton, each.size)[1], both))
    metrics = [
        absolute("modularity", *modularities),
        relative("components", *map(len, sizes)),
        absolute("largest component", *(share(each.max(initial=0), each.sum()) for each in sizes)),
        absolute("hub share", *map(_hub_share, both)),
    ]
    if true.traits.nodes is not None:
        metrics.append(absolute("same hubs", 1.0, _same_hubs(true, released)))
    return metrics


def _hubs(network: Network, like: Network) -> Ints:
    """List the nodes of highest degree, as many as `like` has hubs."""
    count = math.ceil(np.count_nonzero(like.degrees) / _NODES_PER_HUB)
    return np.argsort(-network.degrees, kind="stable")[:count]


def _hub_share(network: Network) -> float:
    return share(network.degrees[_hubs(network, network)].sum(), network.degrees.sum())


def _same_hubs(true: Network, released: Network) -> float:
    """Return the share of released hubs that are true ones, or tie with the last true one."""
    if not len(true.src):
        return 1.0
    least, named = true.degrees[_hubs(true, true)[-1]], _hubs(released, true)
    return float(np.mean((true.degrees[named] >= least) & (released.degrees[named] > 0)))


def _component_sizes(network: Network) -> Ints:
    """Count the nodes in each connected component that has an edge."""
    sizes = np.bincount(shape.component_labels(*network.skeleton.T, network.size))
    return sizes[sizes > 1]
