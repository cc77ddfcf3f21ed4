"""The error to expect: take the release for the truth, release that again, and compare."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from dpsql.arrays import Columns, Floats
from dpsql.catalog import Connection, own_cursor
from dpsql.errors import DpsqlError
from dpsql.evaluation import graphs, ranges
from dpsql.evaluation.metric import Metric, averaged
from dpsql.points.box import Box
from dpsql.points.estimate.people import SIZES_STEP
from dpsql.release import Release
from dpsql.udf import arrow_table

_MOST_POINTS = 1_000_000
_LARGEST_EPSILON = 4.0  # beyond it, whole-number noise shrinks faster than 1/epsilon
_MOST_RUNS = 8
_BOUNDS_DECIMALS = 7  # a release accepts this many, however wide its bounds are
_EDGES_IN_ALL_RUNS, _POINTS_IN_ALL_RUNS = 600_000, 200_000  # a few seconds
_POINTS_PER_START = 40_000  # roughly what a run costs before its first point
# Real points clump inside a cell, where the release is flat. A stand-in's cells are quartered this
# often, with Dirichlet shares of this concentration: checked by benchmarks/predicted_error.py.
_CLUMP_LEVELS, _CLUMP_CONCENTRATION = 3, 1.0
# Busy people go elsewhere than others, so scaling up misplaces about this much of the rows over the
# cap: the middle of the 0.3 to 1 found on that benchmark's two real sets of people.
_SHIFT = 0.6
# The worst error in this many reruns is above the median error 15 times in 16.
_LEAST_RUNS = 4
# The reruns that each statistic needs. Degrees sum many noisy values, so one rerun is much like the
# next. dK-2, triangles and transitivity have no forecast: a synthetic graph mixes and clusters as
# the method assumes, so reruns miss most of their error on some real graphs.
_RUNS_NEEDED = {"degrees": 1} | dict.fromkeys(
    ("nodes", "edges", "largest degree", "assortativity"), _LEAST_RUNS
)


class NoForecastError(Exception):
    """Says why a rerun cannot be trusted, in words that follow "because"."""


class Workspace(Protocol):
    """What is needed of an empty database."""

    @property
    def connection(self) -> Connection: ...

    @property
    def release_graph(self) -> Callable[..., Any]: ...

    @property
    def release_points(self) -> Callable[..., Any]: ...


Rerun = Callable[[], AbstractContextManager[Workspace]]


def graph_errors(release: Release, profile: graphs.Profile, rerun: Rerun) -> list[Metric]:
    """The worst error in the reruns, for the statistics that can be forecast."""
    if release.about["method"] != "smooth-dk":
        raise NoForecastError(
            "this method can change a graph too much for it to stand in for the truth"
        )
    _check_signal(release)
    with rerun() as workspace, own_cursor(release.connection) as cursor:
        edges = cursor.sql(f"SELECT src, dst FROM {release.schema}.edges").arrow()
        workspace.connection.from_arrow(edges).create("stand_in")
        listed = release.listed_ids()

        def run() -> list[Metric]:
            again = workspace.release_graph(
                "stand_in",
                release.about["epsilon_exact"],
                public_nodes=listed,
                from_url="",
                method=release.about["method"],
                replace=True,
            )
            _check_signal(again)
            return graphs.compare(profile, graphs.released_profile(again))

        runs = [run() for _ in range(_runs(_EDGES_IN_ALL_RUNS, profile.edges))]
    worst = [max(items, key=lambda item: item.error) for items in zip(*runs, strict=True)]
    return [item for item in worst if len(runs) >= _RUNS_NEEDED.get(item.metric, math.inf)]


def _check_signal(release: Release) -> None:
    """Reruns are checked too, since releases stored by version 0.1.0 carry no such warning."""
    if any("mostly noise" in warning for warning in release.warnings):
        raise NoForecastError("this release is too noisy to stand in for the truth")


def range_errors(release: Release, cells: Columns, view: Box, rerun: Rerun) -> list[Metric]:
    """By query size, within the view, against the rows that the counts estimate."""
    _check_signal(release)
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
            _check_signal(again)
            return ranges.compare(true, ranges.released_lattice(again, view), points)

        metrics = averaged(
            [run() for _ in range(_runs(_POINTS_IN_ALL_RUNS, points + _POINTS_PER_START))]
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


def _runs(allowance: int, size: int) -> int:
    return min(max(allowance // size, 1), _MOST_RUNS)


def _row_epsilon(release: Release) -> float:
    """What each kept row had, once the cap was paid for and a person's share was divided."""
    epsilon = sum(step["epsilon"] for step in release.spending if step["step"] != SIZES_STEP)
    return epsilon / (release.about["parameters"]["max_points"] or 1)


def _release_points(workspace: Workspace, release: Release, epsilon: float) -> Release:
    parameters = release.about["parameters"]

    def within(bounds: Box | None) -> Release:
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

    if not parameters["bounds_given"]:
        with suppress(DpsqlError):  # a release with barely enough points to find bounds
            return within(None)
    return within(_rounded(Box(*parameters["bounds"])))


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
