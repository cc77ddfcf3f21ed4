"""smooth-dk: measure degrees, mixing and triangles at low sensitivity, and build a graph to fit."""

from functools import partial

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate import plan
from dpsql.graph.estimate.closure import Closure, fit_closure
from dpsql.graph.estimate.degrees import degree_sequence, fit_hooks, hook_length
from dpsql.graph.estimate.mixing import DegreeClasses, assortativity, fit_mixing, mixing_matrix
from dpsql.graph.measure.raw import RawGraph
from dpsql.graph.measure.sizes import edge_count
from dpsql.graph.measure.smooth import degree_hooks, smooth_series, triangle_profile
from dpsql.graph.synthesise.communities import build_communities
from dpsql.graph.synthesise.plane import build_on_plane
from dpsql.graph.synthesise.sides import build_on_two_sides
from dpsql.graph.synthetic import SyntheticGraph
from dpsql.udf import post_process

NOTHING_SEEN = "No edges stood out from the noise, so the graph is empty."


def smooth_dk(raw: RawGraph, generator: np.random.Generator) -> SyntheticGraph:
    return graph_with_degrees(raw, noisy_degrees(raw), generator)


def graph_with_degrees(
    raw: RawGraph, degrees: Ints, generator: np.random.Generator, groups: Ints | None = None
) -> SyntheticGraph:
    """Spend what is left on mixing and triangles. Node i has degrees[i], and is in groups[i]."""
    epsilon = raw.meter.remaining * plan.SERIES_SHARE
    series_knots, triangle_knots = plan.series_knots(degrees, epsilon), plan.triangle_knots(degrees)
    series = smooth_series(raw, series_knots, epsilon)
    profile = triangle_profile(raw, triangle_knots, raw.meter.remaining)
    if len(degrees) < 2:
        return SyntheticGraph(np.zeros((0, 2), dtype=np.int64), notes=(NOTHING_SEEN,))

    classes = DegreeClasses.of(degrees)
    fit = partial(fit_mixing, classes=classes, knots=series_knots)
    class_edges = post_process(fit, noisy=series.values, variances=series.variances)
    mixing = mixing_matrix(class_edges, classes)

    fit = partial(fit_closure, classes=classes, mixing=mixing, knots=triangle_knots)
    triangles = post_process(fit, noisy=profile.values, variances=profile.variances)
    closure = Closure.of(triangles, classes, mixing)

    if plan.looks_spatial(degrees, closure.level, assortativity(classes, mixing)):
        edges = build_on_plane(classes, mixing, closure, generator)
        return SyntheticGraph(edges, {"layout": "plane"})
    if groups is None and closure.against_chance < plan.TWO_SIDED:
        edges = build_on_two_sides(classes, mixing, closure, generator)
        if len(edges) == degrees.sum() // 2:  # even sides cannot hold hubs that link to nearly all
            return SyntheticGraph(edges, {"layout": "two sides"})
    edges = build_communities(classes, mixing, closure, generator, groups)
    return SyntheticGraph(edges, {"layout": "communities"})


def noisy_degrees(raw: RawGraph) -> Ints:
    """A descending degree sequence, from a noisy edge count and the noisy degree hooks."""
    count = edge_count(raw, raw.meter.epsilon * plan.COUNT_SHARE)
    epsilon = raw.meter.epsilon * plan.degree_share(count, raw.meter.epsilon)
    hooks = degree_hooks(raw, hook_length(count), epsilon)
    variance = float(hooks.variances[0])
    fitted = post_process(partial(fit_hooks, variance=variance), noisy=hooks.values)
    return degree_sequence(fitted, variance, count)
