"""The maps in a point release's report: fine densities, under boxes that have counts."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from dpsql.arrays import Columns, Floats, Ints
from dpsql.places.box import Box
from dpsql.points import ranges
from dpsql.points.tables import box_area
from dpsql.points.views import close_ups
from dpsql.releases.release import Release
from dpsql.report import maps

SQUARES = 48  # With this many on a side, one is as large as the forecast's small ranges.
_COLOURED = 0.005, 0.9  # The colours span these shares of the count, so no hot spot uses them up.


def squares(lattice: Floats) -> Floats:
    """Return the lattice's sums in each square, row by row."""
    starts = _edges(len(lattice))[:-1]
    return np.add.reduceat(np.add.reduceat(lattice, starts, axis=0), starts, axis=1).ravel()


def _edges(side: int) -> Ints:
    return np.rint(np.linspace(0, side, SQUARES + 1)).astype(np.int64)


def density_maps(release: Release, cells: Columns, main: Box, lattice: Floats) -> dict[str, Any]:
    """Draw the main view, whose lattice is given, then other clusters, and then all the bounds."""
    bounds, lonlat = Box(*release.about["parameters"]["bounds"]), release.lonlat
    others = close_ups(cells, main, bounds) + ([] if main == bounds else [bounds])
    # The other maps have only four pixels to a square's side, so that they all fit in the page.
    lattices = {main: lattice}
    lattices |= {view: ranges.released_lattice(release, view, 4 * SQUARES) for view in others}
    labels = [
        "Everywhere"
        if view == bounds
        else f"Around {_centre(view, lonlat)} ({counts.sum() / cells['count'].sum():.0%})"
        for view, counts in lattices.items()
    ]
    layers = [_layer(*each, lonlat) for each in lattices.items()]
    return {
        "unit": release.about["count_unit"].replace("rows", "records"),
        "areaUnit": release.about["area_unit"],
        "maps": [maps.frame(view, lonlat) for view in lattices],
        "figures": {"density": {"labels": labels, "views": layers}},
    }


def square_areas(layer: dict[str, Any]) -> tuple[float, float]:
    """Return the least and the largest area of a map's squares, which shrink towards the poles."""
    areas = np.outer(layer["areas"], np.diff(layer["edges"]))
    return float(areas.min()), float(areas.max())


def _layer(view: Box, lattice: Floats, lonlat: bool) -> dict[str, Any]:
    side = len(lattice)
    strips = pairwise(np.linspace(view.ymin, view.ymax, side + 1))
    areas = np.array([box_area(Box.from_axes(view.axes[0], strip), lonlat) for strip in strips])
    density = np.maximum(lattice, 0) / (areas[:, None] / side)
    least = top = 1.0
    if density.any():
        least, top = np.quantile(density, _COLOURED, weights=density, method="inverted_cdf")
    density[density < top / 1e5] = 0
    return {
        "density": [[float(f"{value:.2g}") or 0 for value in row] for row in density.tolist()],
        "range": [float(f"{end:.2g}") for end in (top, np.clip(least, top / 1e4, top / 100))],
        "edges": _edges(side).tolist(),
        # Each row of squares has this area for each pixel of a square's width.
        "areas": np.add.reduceat(areas / side, _edges(side)[:-1]).tolist(),
        "counts": [round(count) for count in squares(lattice)],
    }


def _centre(view: Box, lonlat: bool) -> str:
    """Name the centre, to about a tenth of the view's width."""
    digits = 1 - math.floor(math.log10(view.xmax - view.xmin))
    x, y = (round((low + high) / 2, digits) for low, high in view.axes)
    if not lonlat:
        return f"x {x:.12g}, y {y:.12g}"
    return maps.position(x, y, max(digits, 0))
