"""Rectangles in the user's coordinates."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dpsql.errors import UsageError
from dpsql.statements import double

Bounds = str | Sequence[float]

# Within these, areas and densities are finite, and the finest cells have distinct edges.
LARGEST_COORDINATE = 1e100
SMALLEST_SIDE = 1e-100
SMALLEST_RELATIVE_SIDE = 2.0**-28


class Box(NamedTuple):
    xmin: float
    ymin: float
    xmax: float
    ymax: float

    @staticmethod
    def from_axes(x: tuple[float, float], y: tuple[float, float]) -> "Box":
        return Box(x[0], y[0], x[1], y[1])

    @property
    def axes(self) -> tuple[tuple[float, float], tuple[float, float]]:
        return (self.xmin, self.xmax), (self.ymin, self.ymax)

    def as_sql(self) -> dict[str, str]:
        return {side: double(edge) for side, edge in self._asdict().items()}

    def flag(self) -> str:
        return "--bounds=" + ",".join(repr(float(edge)).removesuffix(".0") for edge in self)


GLOBE = Box(-180.0, -90.0, 180.0, 90.0)
PLANE = Box(-LARGEST_COORDINATE, -LARGEST_COORDINATE, LARGEST_COORDINATE, LARGEST_COORDINATE)


def smallest_side(low: float, high: float) -> float:
    return max(SMALLEST_SIDE, SMALLEST_RELATIVE_SIDE * max(abs(low), abs(high)))


def parse_bounds(bounds: Bounds) -> Box:
    try:
        box = Box(*map(float, bounds.split(",") if isinstance(bounds, str) else bounds))
    except (TypeError, ValueError, OverflowError):
        raise UsageError("--bounds needs four numbers: --bounds=XMIN,YMIN,XMAX,YMAX.") from None
    if not all(math.isfinite(edge) and abs(edge) <= LARGEST_COORDINATE for edge in box):
        raise UsageError(f"--bounds must be finite, and within ±{LARGEST_COORDINATE:g}.")
    for axis, (low, high) in zip("XY", box.axes, strict=True):
        if low >= high:
            raise UsageError(
                f"--bounds are {'empty' if low == high else 'reversed'}: {axis}MIN ({low:g}) must "
                f"be less than {axis}MAX ({high:g}). The order is XMIN,YMIN,XMAX,YMAX."
            )
        if high - low < smallest_side(low, high):
            raise UsageError(f"--bounds are too narrow in {axis} to be split. Widen them.")
    return box


def check_on_globe(box: Box) -> None:
    # Some data sets count longitude from 0 to 360.
    if box.ymin < -90 or box.ymax > 90 or box.xmin < -360 or box.xmax > min(360, box.xmin + 360):
        raise UsageError(
            "--bounds are not on the globe. Give longitude first: WEST,SOUTH,EAST,NORTH. "
            "For projected coordinates, pass --coordinates planar."
        )
