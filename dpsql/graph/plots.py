"""The pictures in a graph's report. None holds a user's text, which a font might not cover."""

import math

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator, MaxNLocator

from dpsql.arrays import Floats, Ints
from dpsql.graph.profile import Profile
from dpsql.report.pictures import data_url, new_figure

_ACCENT, _SECOND = "#2457a6", "#b4500a"
_MOST_BARS = 40


def degree_plot(degrees: dict[str, Ints]) -> str:
    """One or two named curves, from each node's degree."""
    figure, axes = new_figure()
    for (name, each), colour in zip(degrees.items(), (_ACCENT, _SECOND), strict=False):
        values, nodes = np.unique(each[each > 0], return_counts=True)
        axes.loglog(values, np.cumsum(nodes[::-1])[::-1], ".-", color=colour, label=name)
    axes.set(xlabel="degree", ylabel="nodes with at least this degree")
    axes.grid(alpha=0.25)
    if len(degrees) > 1:
        axes.legend()
    _label_plainly(axes.xaxis, axes.yaxis)
    return data_url(figure)


def joint_degree_plot(profile: Profile) -> str:
    bands = int(2 * math.log2(profile.largest_degree)) + 1
    edges = (profile.band_shares() * profile.edges)[:bands, :bands]
    edges = edges + np.triu(edges, 1).T
    # No whole number falls in the second band, so the first takes its place.
    limits = 2 ** (np.arange(max(bands, 2) + 1) / 2)
    kept = np.flatnonzero(np.arange(bands) != 1)
    limits = np.delete(limits, 1)
    figure, axes = new_figure()
    shown = np.ma.masked_equal(edges[np.ix_(kept, kept)], 0)
    mesh = axes.pcolormesh(
        limits, limits, shown, norm=LogNorm(1, max(edges.max(), 10)), cmap="magma_r"
    )
    axes.set(xscale="log", yscale="log", xlabel="degree at one end", ylabel="degree at the other")
    _label_plainly(axes.xaxis, axes.yaxis, figure.colorbar(mesh, label="edges").ax.yaxis)
    return data_url(figure)


def mixing_plot(edges: Ints, two_sides: bool) -> str:
    figure, axes = new_figure()
    norm = LogNorm(1, max(edges.max(), 10))
    image = axes.imshow(np.ma.masked_equal(edges, 0), norm=norm, cmap="magma_r")
    if two_sides:
        axes.set(xlabel="group of dst", ylabel="group of src")
    else:
        axes.set(xlabel="group at one end", ylabel="group at the other")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _label_plainly(figure.colorbar(image, label="edges").ax.yaxis)
    return data_url(figure)


def weight_plot(weights: Floats) -> str:
    """A bar for each weight if there are few, as with ratings, and otherwise for each octave."""
    values, edges = np.unique(weights, return_counts=True)
    label = "weight"
    if len(values) > _MOST_BARS:
        octaves = np.sign(weights) * np.ldexp(0.5, np.frexp(weights)[1])
        values, edges = np.unique(octaves, return_counts=True)
        label = "weight, from this to twice this"
    figure, axes = new_figure()
    axes.bar(np.arange(len(values)), edges, color=_ACCENT)
    named = np.arange(0, len(values), math.ceil(len(values) / 8))
    axes.set_xticks(named, [_short(value) for value in values[named]], rotation=30)
    axes.set(xlabel=label, ylabel="edges")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    return data_url(figure)


def _short(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def _label_plainly(*log_axes: Axis) -> None:
    """100 in place of 10², and no minor labels, which collide."""
    for axis in log_axes:
        if axis.get_view_interval()[1] < 1000:
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter("{x:,.0f}")
        axis.set_minor_formatter("")
