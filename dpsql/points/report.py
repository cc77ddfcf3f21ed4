"""What a point release's report shows, with the error to expect in range counts."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from dpsql.arrays import Columns, Floats
from dpsql.db.arrow import arrow_table
from dpsql.places.box import Box, rounded_out
from dpsql.points import plots, ranges
from dpsql.points.tables import box_area
from dpsql.privacy.activity import SIZES_STEP
from dpsql.releases.metric import Metric, averaged
from dpsql.releases.release import Release
from dpsql.report.forecast import Rerun, check_signal, forecast, runs_within

_PEERS = 100  # the squares of like counts that a margin is read from
# Trials are too hopeful about single squares: unwidened, margins held for about 80% of real ones.
_COVERED, _WIDENING = 0.95, 1.6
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


@dataclass(frozen=True)
class _Trials:
    """Points drawn from the release, and releases of them, on the view's lattice."""

    true: Floats
    released: list[Floats]
    points: int
    shrinking: float  # of the errors, where epsilon could not grow enough
    scaling: float  # the share by which a count is off through standing for rows over the cap


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    cells = ranges.occupied_cells(release)
    total = float(cells["count"].sum())
    if total < 1:
        return {"empty": True}
    view = ranges.view_of(release, cells)
    lattice = ranges.released_lattice(release, view)
    trials = cache(lambda: _trials(release, cells, view, rerun))
    errors = forecast(lambda: _errors(trials()))
    margins = _margins(trials(), plots.squares(lattice), total) if errors["errors"] else None
    view_area = box_area(view, release.about["parameters"]["coordinates"] == "lonlat")
    return errors | {
        "empty": False,
        "total": total,
        "view_area": view_area,
        "square_area": view_area / plots.SQUARES**2,
        "sizes": list(ranges.SIZES.values()),
        "floor": max(ranges.FLOOR * total, 1),
        "share_in_view": lattice.sum() / total,
        "drawn": plots.density_map(release, view, lattice, margins),
    }


def range_errors(release: Release, cells: Columns, view: Box, rerun: Rerun) -> list[Metric]:
    """By query size, within the view, from releasing points drawn from the release.

    The errors are against the rows that the counts estimate.
    """
    return _errors(_trials(release, cells, view, rerun))


def _trials(release: Release, cells: Columns, view: Box, rerun: Rerun) -> _Trials:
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

        def run() -> Floats:
            again = _release_points(workspace, release, epsilon)
            check_signal(again)
            return ranges.released_lattice(again, view)

        runs = [run() for _ in range(runs_within(_POINTS_IN_ALL_RUNS, points + _POINTS_PER_START))]
    # A grid's error falls as 1/√(points × epsilon).
    return _Trials(true, runs, points, (epsilon / matching) ** 0.5, _scaling_error(parameters))


def _errors(trials: _Trials) -> list[Metric]:
    true, points = trials.true, trials.points
    metrics = averaged([ranges.compare(true, released, points) for released in trials.released])
    # Scored like the noise, since counts under the floor feel less of a proportional error.
    scaling = ranges.compare(true, true * (1 + trials.scaling), points)
    return [
        replace(noise, error=math.hypot(noise.error * trials.shrinking, scaled.error))
        for noise, scaled in zip(metrics, scaling, strict=True)
    ]


def _margins(trials: _Trials, counts: Floats, total: float) -> Floats:
    """For each square, an error that few of the trials' squares with a like count exceeded."""
    scale = total / trials.points
    found = np.concatenate([plots.squares(released) for released in trials.released]) * scale
    true = np.tile(plots.squares(trials.true), len(trials.released)) * scale
    order = np.argsort(found, kind="stable")
    # Errors grow roughly as the root of the count, which carries them past the largest trial.
    errors = (np.abs(found - true) / np.sqrt(np.maximum(found, scale)))[order]
    starts = np.searchsorted(found[order], counts) - _PEERS // 2
    peers = np.clip(starts, 0, len(errors) - _PEERS)[:, None] + np.arange(_PEERS)
    noise = np.quantile(errors[peers], _COVERED, axis=1) * np.sqrt(np.maximum(counts, scale))
    return np.hypot(noise * trials.shrinking * _WIDENING, 2 * trials.scaling * counts)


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
