"""The report's pictures, as PNG data URLs. Their size does not grow with the release's."""

import base64
import io
import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import LogLocator

from dpsql.arrays import Columns, Floats
from dpsql.evaluation.graphs import Profile
from dpsql.points.box import Box

_ACCENT = "#2457a6"
_COLOUR_RANGE = 1e4  # densities further below the highest are mostly noise
_FLATTEST_MAP = 3  # a longer view is stretched to this shape


def heat_map(density: Floats, view: Box, lonlat: bool, unit: str) -> str:
    figure, axes = _figure()
    top = float(density.max())
    bottom = float(np.clip(density.min(), top / _COLOUR_RANGE, top / 10))
    scale = LogNorm(bottom, top)
    image = _draw_map(axes, np.maximum(density, bottom), view, lonlat, "magma", scale)
    figure.colorbar(image, label=f"count per {unit}", shrink=0.8)
    return _data_url(figure)


def hierarchy_map(pixels: Columns, side: int, view: Box, lonlat: bool) -> str:
    """Domains in shades by density, with the borders of logical grids over them."""
    grid, shade = np.zeros((2, side, side))
    squares = pixels["iy"], pixels["ix"]
    grid[squares] = pixels["grid"]
    densities, rank = np.unique(pixels["domain_density"], return_inverse=True)
    shade[squares] = 0.05 + 0.9 * rank / max(len(densities) - 1, 1)
    colours = colormaps["YlGnBu"](shade)
    border = (grid != np.roll(grid, 1, axis=0)) | (grid != np.roll(grid, 1, axis=1))
    colours[border, :3] *= 0.7
    figure, axes = _figure()
    _draw_map(axes, colours, view, lonlat)
    return _data_url(figure)


def degree_plot(profile: Profile) -> str:
    figure, axes = _figure()
    degrees = profile.degree_counts["degree"]
    nodes = profile.nodes_with_at_least(profile.largest_degree)[degrees - 1]
    axes.loglog(degrees, nodes, ".-", color=_ACCENT)
    axes.set(xlabel="degree", ylabel="nodes with at least this degree")
    axes.grid(alpha=0.25)
    _label_plainly(axes.xaxis, axes.yaxis)
    return _data_url(figure)


def joint_degree_plot(profile: Profile) -> str:
    bands = int(2 * math.log2(profile.largest_degree)) + 1
    edges = (profile.band_shares() * profile.edges)[:bands, :bands]
    edges = edges + np.triu(edges, 1).T
    # No whole number falls in the second band, so the first takes its place.
    limits = 2 ** (np.arange(max(bands, 2) + 1) / 2)
    kept = np.flatnonzero(np.arange(bands) != 1)
    limits = np.delete(limits, 1)
    figure, axes = _figure()
    shown = np.ma.masked_equal(edges[np.ix_(kept, kept)], 0)
    mesh = axes.pcolormesh(
        limits, limits, shown, norm=LogNorm(1, max(edges.max(), 10)), cmap="magma_r"
    )
    axes.set(xscale="log", yscale="log", xlabel="degree at one end", ylabel="degree at the other")
    _label_plainly(axes.xaxis, axes.yaxis, figure.colorbar(mesh, label="edges").ax.yaxis)
    return _data_url(figure)


def _label_plainly(*log_axes: Axis) -> None:
    """100 in place of 10², and no minor labels, which collide."""
    for axis in log_axes:
        if axis.get_view_interval()[1] < 1000:
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter("{x:,.0f}")
        axis.set_minor_formatter("")


def _figure() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 4.2), dpi=150, layout="compressed")
    return figure, figure.add_subplot()


def _draw_map(
    axes: Axes,
    pixels: Floats,
    view: Box,
    lonlat: bool,
    colours: str | None = None,
    scale: LogNorm | None = None,
) -> AxesImage:
    extent = view.xmin, view.xmax, view.ymin, view.ymax
    image = axes.imshow(pixels, colours, scale, origin="lower", extent=extent, aspect="auto")
    narrowing = math.cos(math.radians((view.ymin + view.ymax) / 2)) if lonlat else 1
    shape = (view.ymax - view.ymin) / ((view.xmax - view.xmin) * narrowing)
    axes.set_box_aspect(min(max(shape, 1 / _FLATTEST_MAP), _FLATTEST_MAP))
    axes.set(xlabel="longitude" if lonlat else "x", ylabel="latitude" if lonlat else "y")
    axes.locator_params(nbins=5)
    return image


def _data_url(figure: Figure) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
