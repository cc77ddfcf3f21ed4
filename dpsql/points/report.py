"""What a point release's report shows, with the error to expect in range counts."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage

from dpsql.arrays import Columns, Floats
from dpsql.db import catalog
from dpsql.db.arrow import arrow_table
from dpsql.db.statements import statement
from dpsql.places.box import Box, rounded_out
from dpsql.points import ranges
from dpsql.points.tables import box_area
from dpsql.privacy.activity import SIZES_STEP
from dpsql.releases.metric import Metric, averaged
from dpsql.releases.release import Release
from dpsql.report.forecast import Rerun, check_signal, forecast, runs_within
from dpsql.report.pictures import data_url, new_figure

_COLOUR_RANGE = 1e4  # densities further below the highest are mostly noise
_FLATTEST_MAP = 3  # a longer view is stretched to this shape
_MOST_POINTS = 1_000_000
_LARGEST_EPSILON = 4.0  # beyond it, whole-number noise shrinks faster than 1/epsilon
_POINTS_IN_ALL_RUNS = 200_000  # a few seconds
_POINTS_PER_START = 40_000  # roughly what a run costs before its first point
# Real points clump inside a cell, where the release is flat. A stand-in's cells are quartered this
# often, with Dirichlet shares of this concentration: checked by benchmarks/predicted_error.py.
_CLUMP_LEVELS, _CLUMP_CONCENTRATION = 3, 1.0
# Busy people go elsewhere than others, so scaling up misplaces about this much of the rows over the
# cap: the middle of the 0.3 to 1 found on that benchmark's two real sets of people.
_SHIFT = 0.6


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
        "hierarchy_map": hierarchy_map(pixels, view, lonlat),
    }


def heat_map(density: Floats, view: Box, lonlat: bool, unit: str) -> str:
    figure, axes = new_figure()
    top = float(density.max())
    bottom = float(np.clip(density.min(), top / _COLOUR_RANGE, top / 10))
    scale = LogNorm(bottom, top)
    image = _draw_map(axes, np.maximum(density, bottom), view, lonlat, "magma", scale)
    figure.colorbar(image, label=f"count per {unit}", shrink=0.8)
    return data_url(figure)


def hierarchy_map(pixels: Columns, view: Box, lonlat: bool) -> str:
    """Domains in shades by density, with the borders of logical grids over them."""
    grid, shade = np.zeros((2, ranges.SIDE, ranges.SIDE))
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


def range_errors(release: Release, cells: Columns, view: Box, rerun: Rerun) -> list[Metric]:
    """By query size, within the view, from releasing points drawn from the release.

    The errors are against the rows that the counts estimate.
    """
    check_signal(release)
    parameters = release.about["parameters"]
    kept = max(float(cells["count"].sum()) / parameters.get("scale", 1), 1)
    # Accuracy depends on points × epsilon, so fewer points can stand in at a larger epsilon.
    points = round(min(kept, _MOST_POINTS))
    row_epsilon = _row_epsilon(release)
    matching = row_epsilon * kept / points
    epsilon = min(matching, max(row_epsilon, _LARGEST_EPSILON))
    with rerun() as workspace:
        stand_in = arrow_table(_clumped_points(cells, points))
        workspace.connection.from_arrow(stand_in).create("stand_in")
        true, _ = ranges.counted_lattice(workspace.connection, "stand_in", view)

        def run() -> list[Metric]:
            again = _release_points(workspace, release, epsilon)
            check_signal(again)
            return ranges.compare(true, ranges.released_lattice(again, view), points)

        metrics = averaged(
            [run() for _ in range(runs_within(_POINTS_IN_ALL_RUNS, points + _POINTS_PER_START))]
        )
    # Where epsilon could not grow enough: a grid's error falls as 1/√(points × epsilon).
    shrinking = (epsilon / matching) ** 0.5
    # Scored like the noise, since counts under the floor feel less of a proportional error.
    scaling = ranges.compare(true, true * (1 + _scaling_error(parameters)), points)
    return [
        replace(noise, error=math.hypot(noise.error * shrinking, scaled.error))
        for noise, scaled in zip(metrics, scaling, strict=True)
    ]


def _scaling_error(parameters: dict[str, Any]) -> float:
    """The share by which a count is off through standing for rows over the cap."""
    if "scale" not in parameters:
        return 0.0
    scale = parameters["scale"]
    doubt = (parameters["scale_high"] - parameters["scale_low"]) / (2 * scale)
    return math.hypot(doubt, _SHIFT * (1 - 1 / scale))


def _row_epsilon(release: Release) -> float:
    """What each kept row had, once the cap was paid for and a person's share was divided."""
    epsilon = sum(step["epsilon"] for step in release.spending if step["step"] != SIZES_STEP)
    return epsilon / (release.about["parameters"]["max_points"] or 1)


def _release_points(workspace: Any, release: Release, epsilon: float) -> Release:
    parameters = release.about["parameters"]

    # Version 0.1.0 stored bounds with more digits than a release accepts.
    axes = (rounded_out(axis, 4) for axis in Box(*parameters["bounds"]).axes)
    bounds = Box.from_axes(*axes) if parameters["bounds_given"] else None
    return workspace.release_points(
        "stand_in",
        f"{max(epsilon, 1e-6):.4g}",  # the smallest that a release accepts
        one_row_per_person=True,
        bounds=bounds,
        from_url="",
        coordinates=parameters["coordinates"],
        method=release.about["method"],
        replace=True,
    )


def _clumped_points(cells: Columns, points: int) -> Columns:
    generator = np.random.default_rng(0)
    # Rounding the running sum adds no sampling noise to the cells' counts.
    running = np.rint(np.cumsum(cells["count"]) / cells["count"].sum() * points).astype(np.int64)
    counts = np.diff(running, prepend=0)
    corner: Floats = np.column_stack([cells["xmin"], cells["ymin"]])
    size = np.column_stack([cells["xmax"], cells["ymax"]]) - corner
    for _ in range(_CLUMP_LEVELS):
        shares = generator.dirichlet([_CLUMP_CONCENTRATION] * 4, len(counts))
        quarters = generator.multinomial(counts, shares)
        cell, quarter = np.nonzero(quarters)
        counts, size = quarters[cell, quarter], size[cell] / 2
        corner = corner[cell] + size * np.column_stack(np.divmod(quarter, 2))
    offsets = np.repeat(size, counts, axis=0) * generator.random((points, 2))
    return dict(zip("xy", (np.repeat(corner, counts, axis=0) + offsets).T, strict=True))
