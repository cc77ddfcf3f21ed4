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
_EDGES_IN_ALL_RUNS, _POINTS_IN_ALL_RUNS = 600_000, 200_000  # a few seconds
_POINTS_PER_START = 40_000  # roughly what a run costs before its first point
# Real points clump inside a cell, where the release is flat. A stand-in's cells are quartered this
# often, with Dirichlet shares of this concentration: checked by benchmarks/predicted_error.py.
_CLUMP_LEVELS, _CLUMP_CONCENTRATION = 3, 1.0
# A synthetic graph mixes and clusters as smoothly as the method assumes, and real ones do not:
# reruns alone found about half of the true error in these, on the same benchmark.
_ROUGHNESS, _ROUGH_METRICS = 2.0, ("dK-2", "triangles", "transitivity")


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
    """By statistic, given the release's own profile. An empty release has none."""
    if not profile.edges:
        return []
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
            return graphs.compare(profile, graphs.released_profile(again))

        metrics = averaged([run() for _ in range(_runs(_EDGES_IN_ALL_RUNS, profile.edges))])
    return [_with_roughness(item) for item in metrics]


def _with_roughness(item: Metric) -> Metric:
    if item.metric not in _ROUGH_METRICS:
        return item
    largest = math.inf if item.error_kind == "relative" else 1.0
    return replace(item, error=min(item.error * _ROUGHNESS, largest))


def range_errors(release: Release, cells: Columns, view: Box, rerun: Rerun) -> list[Metric]:
    """By query size, within the view. An empty release has none."""
    total = float(cells["count"].sum())
    if total < 1:
        return []
    # Accuracy depends on points × epsilon, so fewer points can stand in at a larger epsilon.
    points = round(min(total, _MOST_POINTS))
    row_epsilon = _row_epsilon(release)
    matching = row_epsilon * total / points
    epsilon = min(matching, max(row_epsilon, _LARGEST_EPSILON))
    with rerun() as workspace:
        stand_in = arrow_table(_clumped_points(cells, points))
        workspace.connection.from_arrow(stand_in).create("stand_in")
        true, _ = ranges.counted_lattice(workspace.connection, "stand_in", view)

        def run() -> list[Metric]:
            again = _release_points(workspace, release, epsilon)
            return ranges.compare(true, ranges.released_lattice(again, view), points)

        metrics = averaged(
            [run() for _ in range(_runs(_POINTS_IN_ALL_RUNS, points + _POINTS_PER_START))]
        )
    # Where epsilon could not grow enough: a grid's error falls as 1/√(points × epsilon).
    return [replace(item, error=item.error * (epsilon / matching) ** 0.5) for item in metrics]


def _runs(allowance: int, size: int) -> int:
    return min(max(allowance // size, 1), _MOST_RUNS)


def _row_epsilon(release: Release) -> float:
    """What each kept row had, once the cap was paid for and a person's share was divided."""
    epsilon = sum(step["epsilon"] for step in release.spending if step["step"] != SIZES_STEP)
    return epsilon / (release.about["parameters"]["max_points"] or 1)


def _release_points(workspace: Workspace, release: Release, epsilon: float) -> Release:
    parameters = release.about["parameters"]

    def within(bounds: list[float] | None) -> Release:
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
    return within(parameters["bounds"])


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
