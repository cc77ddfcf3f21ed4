"""The map in a point release's report: fine densities, under squares that have margins."""

from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from dpsql.arrays import Floats
from dpsql.places.box import Box
from dpsql.points.ranges import SIDE
from dpsql.points.tables import box_area
from dpsql.releases.release import Release
from dpsql.report import maps

SQUARES = 48  # on each side: one is as large as the forecast's small ranges
_EDGES = np.rint(np.linspace(0, SIDE, SQUARES + 1)).astype(np.int64)
_RELIABLE = 0.3  # the widest margin, as a share of the count
_COLOURED = 0.005, 0.9  # the colours span these shares of the count, so no hot spot uses them up


def squares(lattice: Floats) -> Floats:
    """The lattice's sums in each square, row by row."""
    rows = np.add.reduceat(lattice, _EDGES[:-1], axis=0)
    return np.add.reduceat(rows, _EDGES[:-1], axis=1).ravel()


def density_map(
    release: Release, view: Box, lattice: Floats, margins: Floats | None
) -> dict[str, Any]:
    lonlat = release.about["parameters"]["coordinates"] == "lonlat"
    strips = pairwise(np.linspace(view.ymin, view.ymax, SIDE + 1))
    areas = np.array([box_area(Box.from_axes(view.axes[0], strip), lonlat) for strip in strips])
    density = np.maximum(lattice, 0) / (areas[:, None] / SIDE)
    least = top = 1.0
    if density.any():
        least, top = np.quantile(density, _COLOURED, weights=density, method="inverted_cdf")
    density[density < top / 1e5] = 0
    chart = maps.frame(view, lonlat)
    x, y = (low + (high - low) * _EDGES / SIDE for low, high in view.axes)
    boxes = shapely.box(x[:-1], y[:-1, None], x[1:], y[1:, None]).ravel()
    maps.add_zones(chart, boxes, 5 * len(boxes))
    figure = {
        "type": "density",
        "density": [[float(f"{value:.2g}") or 0 for value in row] for row in density.tolist()],
        "range": [float(f"{end:.2g}") for end in (top, np.clip(least, top / 1e4, top / 100))],
        "area": release.about["area_unit"].removesuffix("s"),
        "views": {"": _rows(squares(lattice), margins)},
    }
    unit = release.about["count_unit"].replace("rows", "records")
    return {"unit": unit, "map": chart, "figures": {"density": figure}}


def _rows(counts: Floats, margins: Floats | None) -> list[tuple[int | None, ...]]:
    if margins is None:
        return [(place, round(count), None, None, 0) for place, count in enumerate(counts)]
    lows, highs = np.floor(np.maximum(counts - margins, 0)), np.ceil(counts + margins)
    reliable = margins <= _RELIABLE * counts
    columns = np.arange(len(counts)), np.rint(counts), lows, highs, reliable & (counts >= 1)
    return [tuple(map(int, row)) for row in zip(*columns, strict=True)]
