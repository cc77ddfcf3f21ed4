"""Each graph method, as the list of its steps. They see noisy values only."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from dpsql.graph import measure
from dpsql.graph.estimate.losses import faint_readings, loss_warnings
from dpsql.graph.margins.hidden import hidden_size_note
from dpsql.graph.methods.one_side import smooth_dk_hiding_a_side
from dpsql.graph.methods.series import dk_grouped, dk_pa
from dpsql.graph.methods.smooth import smooth_dk
from dpsql.graph.methods.typed import smooth_dk_with_traits
from dpsql.graph.methods.whole_nodes import smooth_dk_on_whole_nodes
from dpsql.graph.options import Options
from dpsql.graph.tables import SyntheticGraph, write_graph
from dpsql.graph.traits import Traits
from dpsql.graph.tuning import smooth_dk as tuning
from dpsql.releases.store import Contents

Method = Callable[[measure.Graph, Generator], SyntheticGraph]
METHODS: dict[str, Method] = {"smooth-dk": smooth_dk, "dk-grouped": dk_grouped, "dk-pa": dk_pa}

_PAIR = "This hides each relationship, not a person with all of their relationships."
_MEDIAN = (
    "A {node} of the median degree, {degree:,}, is hidden only at epsilon {epsilon:g}. "
    "{remedy} would hide every one."
)
_NODE = (
    "This hides each node with all of its edges, however many. A person with several ids, or a "
    "group of people, is hidden less."
)
_SIDE = (
    "This hides each {person} node with all of its rows, however many. It does not hide a {item} "
    "node, or a person with several ids."
)
_ROWS = (
    "All rows of a pair are one relationship. Self-loops and rows with a missing id are dropped."
)
_ORDERED_ROWS = (
    "All rows with one src and one dst are one relationship, and those with the two ids exchanged "
    "are another. Rows with a missing id are dropped."
)
_NO_DIRECTION = "Any direction is dropped. --directed would keep it."
_NO_WEIGHTS = "Any weights are dropped. --weight COL or --count-rows would keep them."
_NO_TRAITS = "Any direction and weights are dropped."
_NO_GROUPS = "The node list's other columns are dropped. --group COL would keep one."
_ARCS = "edges holds arcs from src to dst. A mutual pair has one each way."
_WEIGHTS = (
    "Weights are synthetic. Their common sizes are kept, but not rare ones or any edge's own, so "
    "their mean and total can be far off."
)
_SIZE = "The numbers of nodes and edges are estimates. Table statistics has their margins."
_GROUPS = (
    "Nodes show their real groups, which are public. group_mixing counts edges between them. A "
    "pair of groups with no row there may still have a few real edges."
)
_PRIVATE_GROUPS = (
    "Groups are synthetic, and group_mixing counts edges between them. Nodes with no listed group "
    "were left out with their edges, and one with several is in the first that was listed."
)
_CATALOGUE = (
    "{item} ids are the public list's, with noisy degrees, and edges to unlisted ones were left "
    "out. {person} ids are fresh. Which {item} ids go together is not kept."
)
_TWO_KINDS = "src is always on side 0 and dst on side 1. No edge lies within a side."
_FRESH_IDS = "Node ids are fresh integers, which do not join to real ones."
_ONE_KIND = "Both columns name the same nodes: an id in one is the same node in the other."
_REAL_IDS = (
    "Node ids are the public list's, but the edges between those ids are synthetic. Some match "
    "real ones, as many will in a dense group, and nothing marks which. Edges to unlisted nodes "
    "were left out."
)


def make_graph(
    rows: measure.Rows, options: Options, traits: Traits, generator: Generator
) -> Contents:
    """Run the method that suits the protected unit, and describe what it made."""
    if traits.protect == "node":
        graph, not_protected = smooth_dk_on_whole_nodes(rows, traits, generator), _NODE
        if traits.group:
            not_protected = _NODE.replace("with all", "with its group and all")
    elif traits.protect != "pair":
        graph = smooth_dk_hiding_a_side(rows, traits, generator)
        not_protected = _SIDE.format(person=traits.protect, item=traits.other_end)
    else:
        graph, not_protected = _hiding_pairs(rows, options.method, traits, generator), _PAIR

    nodes = traits.nodes if traits.catalogue is None else traits.catalogue
    parameters = dict(graph.parameters)
    if nodes is not None:
        parameters["public_nodes"] = len(nodes)
    losses = set(graph.losses if len(graph.edges) else ())
    if losses:
        parameters["not_kept"] = sorted(loss.name.lower() for loss in losses)
    key_notes = [" ".join([_ids_note(traits), *_dropped(traits, options)])]
    if len(graph.edges):
        median = _median_notes(graph, options, float(rows.accountant.epsilon))
        key_notes.insert(0, " ".join(median) if traits.protect == "pair" else _SIZE)
    notes = {
        _ORDERED_ROWS if traits.bipartite else _ROWS: True,
        _ARCS: traits.directed,
        _WEIGHTS: graph.weights is not None,
        _GROUPS if traits.group_values is None else _PRIVATE_GROUPS: traits.group,
        _TWO_KINDS if traits.bipartite else _ONE_KIND: True,
    }
    if len(graph.edges) and traits.protect != "pair":
        notes[hidden_size_note(rows.accountant.readings, graph.edges, traits.protect)] = True
    return Contents(
        write_tables=partial(write_graph, graph, traits, rows.accountant.readings),
        parameters=parameters,
        not_protected=not_protected,
        warnings=(*loss_warnings(losses), *graph.warnings),
        key_notes=tuple(key_notes),
        notes=(*(note for note, applies in notes.items() if applies), *graph.notes),
        mostly_noise=graph.mostly_noise,
        count_unit="synthetic nodes and edges" if traits.nodes is None else "synthetic edges",
    )


def _hiding_pairs(
    rows: measure.Rows, method: str, traits: Traits, generator: Generator
) -> SyntheticGraph:
    """Run an edge-DP method, and note what was lost in the noise."""
    private = measure.read_graph(rows, traits, needs_triangles=METHODS[method] is smooth_dk)
    if METHODS[method] is smooth_dk:
        graph = smooth_dk_with_traits(private, traits, generator)
    else:
        graph = METHODS[method](private, generator)
    edges = len(graph.edges)
    faint = faint_readings(rows.accountant.readings, graph.all_ties, edges)
    is_noise = graph.mostly_noise or edges * rows.accountant.epsilon < tuning.MOSTLY_NOISE
    return replace(graph, losses=(*graph.losses, *faint), mostly_noise=is_noise)


def _median_notes(graph: SyntheticGraph, options: Options, epsilon: float) -> Iterator[str]:
    """Say how weakly edge-DP hides a typical node, by group privacy."""
    src, dst = graph.all_ties.T
    sides = {"src": src, "dst": dst} if options.bipartite else {"node": graph.edges.ravel("K")}
    for protect, ends in sides.items():
        degrees, remedy = np.bincount(ends), options.protect_flag(protect)
        degree = int(np.median(degrees[degrees > 0]))
        node = f"{protect} node" if options.bipartite else "node"
        yield _MEDIAN.format(node=node, degree=degree, epsilon=degree * epsilon, remedy=remedy)


def _ids_note(traits: Traits) -> str:
    if traits.catalogue is not None:
        return _CATALOGUE.format(person=traits.protect, item=traits.other_end)
    return _FRESH_IDS if traits.nodes is None else _REAL_IDS


def _dropped(traits: Traits, options: Options) -> Iterator[str]:
    """Name what the source may hold and the release does not, with any option that keeps it."""
    if traits.protect == "node" or options.method != "smooth-dk":
        yield _NO_TRAITS
        return
    if not (traits.directed or traits.bipartite):
        yield _NO_DIRECTION
    if not traits.weighted:
        yield _NO_WEIGHTS
    if traits.drops_columns and not traits.group and traits.catalogue is None:
        yield _NO_GROUPS
