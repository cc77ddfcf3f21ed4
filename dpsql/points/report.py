"""What a point release's report shows."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage

from dpsql.arrays import Columns, Floats
from dpsql.db import catalog
from dpsql.db.statements import statement
from dpsql.points import ranges
from dpsql.points.box import Box
from dpsql.points.forecast import range_errors
from dpsql.points.tables import box_area
from dpsql.releases.release import Release
from dpsql.report.forecast import Rerun, forecast
from dpsql.report.pictures import data_url, new_figure

_COLOUR_RANGE = 1e4  # densities further below the highest are mostly noise
_FLATTEST_MAP = 3  # a longer view is stretched to this shape


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    cells = ranges.occupied_cells(release)
    view = ranges.view_of(release, cells)
    lonlat = release.about["parameters"]["coordinates"] == "lonlat"
    total = float(cells["count"].sum())
    with catalog.own_cursor(release.connection) as cursor:
        (levels,) = catalog.records(cursor, statement("points/levels", schema=release.schema))
        query = statement(
            "points/hierarchy_pixels", schema=release.schema, side=ranges.SIDE, **view.as_sql()
        )
        pixels = cursor.execute(query).fetchnumpy()
    contents = {
        "total": total,
        "levels": levels,
        "view_area": box_area(view, lonlat),
        "sizes": list(ranges.SIZES.values()),
        "floor": max(ranges.FLOOR * total, 1),
        "empty": total < 1,
    }
    if contents["empty"]:
        return contents
    counts = ranges.released_lattice(release, view)
    rows = pairwise(np.linspace(view.ymin, view.ymax, ranges.SIDE + 1))
    row_areas = np.array([box_area(Box.from_axes(view.axes[0], row), lonlat) for row in rows])
    density = counts / (row_areas[:, None] / ranges.SIDE)
    unit = release.about["area_unit"].removesuffix("s")
    return contents | {
        **forecast(lambda: range_errors(release, cells, view, rerun)),
        "share_in_view": counts.sum() / total,
        "heat_map": heat_map(density, view, lonlat, unit),
        "hierarchy_map": hierarchy_map(pixels, ranges.SIDE, view, lonlat),
    }


def heat_map(density: Floats, view: Box, lonlat: bool, unit: str) -> str:
    figure, axes = new_figure()
    top = float(density.max())
    bottom = float(np.clip(density.min(), top / _COLOUR_RANGE, top / 10))
    scale = LogNorm(bottom, top)
    image = _draw_map(axes, np.maximum(density, bottom), view, lonlat, "magma", scale)
    figure.colorbar(image, label=f"count per {unit}", shrink=0.8)
    return data_url(figure)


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
    figure, axes = new_figure()
    _draw_map(axes, colours, view, lonlat)
    return data_url(figure)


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
