"""The error to expect in range counts, from releasing points drawn from the release."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from dpsql.arrays import Columns, Floats
from dpsql.db.arrow import arrow_table
from dpsql.points import ranges
from dpsql.points.box import Box
from dpsql.points.estimate.people import SIZES_STEP
from dpsql.releases.metric import Metric, averaged
from dpsql.releases.release import Release
from dpsql.report.forecast import Rerun, check_signal, runs_within

_MOST_POINTS = 1_000_000
_LARGEST_EPSILON = 4.0  # beyond it, whole-number noise shrinks faster than 1/epsilon
_BOUNDS_DECIMALS = 7  # a release accepts this many, however wide its bounds are
_POINTS_IN_ALL_RUNS = 200_000  # a few seconds
_POINTS_PER_START = 40_000  # roughly what a run costs before its first point
# Real points clump inside a cell, where the release is flat. A stand-in's cells are quartered this
# often, with Dirichlet shares of this concentration: checked by benchmarks/predicted_error.py.
_CLUMP_LEVELS, _CLUMP_CONCENTRATION = 3, 1.0
# Busy people go elsewhere than others, so scaling up misplaces about this much of the rows over the
# cap: the middle of the 0.3 to 1 found on that benchmark's two real sets of people.
_SHIFT = 0.6


def range_errors(release: Release, cells: Columns, view: Box, rerun: Rerun) -> list[Metric]:
    """By query size, within the view, against the rows that the counts estimate."""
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

    bounds = _rounded(Box(*parameters["bounds"])) if parameters["bounds_given"] else None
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


def _rounded(bounds: Box) -> Box:
    """Version 0.1.0 stored bounds with more digits than a release accepts."""

    def axis(low: float, high: float) -> tuple[float, float]:
        decimals = max(_BOUNDS_DECIMALS, 4 - math.floor(math.log10(high - low)))
        return round(low, decimals), round(high, decimals)

    return Box.from_axes(*(axis(*limits) for limits in bounds.axes))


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
