"""What a point release's report shows, with the error to expect in range counts."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from dpsql.arrays import Columns, Floats
from dpsql.db.arrow import arrow_table
from dpsql.places.bounds import rounded_out
from dpsql.places.box import Box
from dpsql.points import plots, ranges
from dpsql.points.partitions import EXCESS_STEP
from dpsql.points.tables import box_area
from dpsql.points.views import view_of
from dpsql.privacy.noisy import SIZES_STEP
from dpsql.releases.metric import Metric, averaged
from dpsql.releases.release import Release
from dpsql.report.forecast import NoForecastError, Rerun, check_signal, forecast, runs_within

_MOST_POINTS = 1_000_000  # A larger stand-in would take longer, and forecast much the same.
_LARGEST_EPSILON = 4.0  # Beyond it, whole-number noise shrinks faster than 1/epsilon.
# The trial runs may take a few seconds in all. Starting one costs about as much as these points.
_POINTS_IN_ALL_RUNS, _POINTS_PER_START = 200_000, 40_000
# Real points clump inside a cell, where the release is flat. A stand-in's cells are quartered this
# often, with Dirichlet shares of this concentration: checked by benchmarks/predicted_error.py.
_CLUMP_LEVELS, _CLUMP_CONCENTRATION = 3, 0.25
# Busy people go elsewhere than others, so about this share of the rows over the cap is misplaced.
# A scale for each region halves it. Both were seen on that benchmark's two real sets of people.
_SHIFT = 0.6


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    cells = ranges.occupied_cells(release)
    total = float(cells["count"].sum())
    if total < 1:
        return {"empty": True}
    view = view_of(release, cells)
    lattice = ranges.released_lattice(release, view)
    errors = forecast(lambda: range_errors(release, cells, view, rerun))
    view_area = box_area(view, release.lonlat)
    drawn = plots.density_maps(release, cells, view, lattice)
    return errors | {
        "empty": False,
        "total": total,
        "view_area": view_area,
        "square_areas": plots.square_areas(drawn["figures"]["density"]["views"][0]),
        "sizes": list(ranges.SIZES.values()),
        "floor": max(ranges.FLOOR * total, 1),
        "cropped": view != Box(*release.about["parameters"]["bounds"]),
        "share_in_view": lattice.sum() / total,
        "drawn": drawn,
    }


def range_errors(release: Release, cells: Columns, view: Box, rerun: Rerun) -> list[Metric]:
    """Forecast the error in the view by a parametric bootstrap, which reruns the release.

    There is one error for each query size, against the rows that the counts estimate.
    """
    _check_stand_in(release, cells, view)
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

        def run() -> Floats:
            again = workspace.release_points(
                "stand_in",
                f"{max(epsilon, 1e-6):.4g}",  # A release accepts nothing smaller.
                one_row_per_person=True,
                from_url="",
                replace=True,
                **_rerun_options(release),
            )
            check_signal(again)
            return ranges.released_lattice(again, view)

        runs = [run() for _ in range(runs_within(_POINTS_IN_ALL_RUNS, points + _POINTS_PER_START))]
    shrinking = (epsilon / matching) ** 0.5  # A grid's error falls as 1/√(points × epsilon).
    metrics = averaged([ranges.compare(true, released, points) for released in runs])
    # This is scored like the noise, since counts under the floor feel less of a proportional error.
    scaling = ranges.compare(true, true * (1 + _scaling_error(release)), points)
    return [
        replace(noise, error=math.hypot(noise.error * shrinking, scaled.error))
        for noise, scaled in zip(metrics, scaling, strict=True)
    ]


def _check_stand_in(release: Release, cells: Columns, view: Box) -> None:
    """A rerun cannot show the error of what the release has already smoothed away."""
    check_signal(release)
    if release.about["method"] == "logical-grid":
        raise NoForecastError("this method smooths away detail that trial runs would need")
    areas = (cells["xmax"] - cells["xmin"]) * (cells["ymax"] - cells["ymin"])
    typical = np.quantile(areas, 0.5, weights=cells["count"], method="inverted_cdf")
    if typical > ranges.SIZES["small"][1] * box_area(view, lonlat=False):
        raise NoForecastError(
            "this release's cells are large, and the error depends on where within them the "
            "records lie"
        )


def _scaling_error(release: Release) -> float:
    """Estimate the relative error that comes of scaling up for the rows over the cap."""
    parameters = release.about["parameters"]
    if "scale" not in parameters:
        return 0.0
    scale = parameters["scale"]
    doubt = (parameters["scale_high"] - parameters["scale_low"]) / (2 * scale)
    by_region = any(step["step"] == EXCESS_STEP for step in release.spending)
    return math.hypot(doubt, (_SHIFT / 2 if by_region else _SHIFT) * (1 - 1 / scale))


def _row_epsilon(release: Release) -> float:
    """Return the epsilon that the map had for each kept row."""
    by_person = SIZES_STEP.format(""), EXCESS_STEP
    steps = (step for step in release.spending if not step["step"].endswith(by_person))
    epsilon = sum(step["epsilon"] for step in steps)
    return epsilon / (release.about["parameters"]["max_points"] or 1)


def _rerun_options(release: Release) -> dict[str, Any]:
    """Return every option that shapes a map which has a forecast."""
    parameters = release.about["parameters"]
    # Version 0.1.0 stored bounds with more digits than a release accepts.
    axes = (rounded_out(axis, 4) for axis in Box(*parameters["bounds"]).axes)
    return {
        "method": release.about["method"],
        "coordinates": parameters["coordinates"],
        "bounds": Box.from_axes(*axes) if parameters["bounds_given"] else None,
        "min_cell": parameters.get("options", {}).get("min_cell"),
    }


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
