"""Reading and checking the option `--bounds`."""

import math
from collections.abc import Sequence
from typing import Any

from dpsql.errors import UsageError
from dpsql.places.box import LARGEST_COORDINATE, Box

# Gazetteers give up to this many decimals, which in degrees is a centimetre. A lower limit would
# refuse public bounds, and a higher one would let through bounds that were copied from the data.
_PUBLIC_DECIMALS = 7
# In a box that is this wide beside its coordinates, the finest cells still have distinct edges.
SMALLEST_RELATIVE_SIDE = 2.0**-28


def parse_bounds(bounds: str | Sequence[float]) -> Box:
    try:
        box = Box(*map(float, bounds.split(",") if isinstance(bounds, str) else bounds))
    except (TypeError, ValueError, OverflowError):
        raise UsageError("--bounds needs four numbers: --bounds=XMIN,YMIN,XMAX,YMAX.") from None
    if not all(math.isfinite(edge) and abs(edge) <= LARGEST_COORDINATE for edge in box):
        raise UsageError(f"--bounds must be finite, and within ±{LARGEST_COORDINATE:g}.")
    return box


def check_bounds(box: Box, lonlat: bool) -> Box:
    """Return the box to release. One across the antimeridian (RFC 7946) then ends past 180°."""
    given = box
    if lonlat and box.xmin - box.xmax >= 180:  # A narrower gap is more likely a mistake.
        shift = 0 if box.xmin <= 180 else 360
        box = box._replace(xmin=box.xmin - shift, xmax=box.xmax + 360 - shift)
    for axis, (low, high) in zip("XY", box.axes, strict=True):
        if low >= high:
            raise UsageError(
                f"--bounds are {'empty' if low == high else 'reversed'}: {axis}MIN ({low:g}) must "
                f"be less than {axis}MAX ({high:g}). The order is XMIN,YMIN,XMAX,YMAX."
            )
        if high - low < smallest_side(low, high):
            raise UsageError(f"--bounds are too narrow in {axis} to be split. Widen them.")
    if lonlat and (
        box.ymin < -90 or box.ymax > 90 or box.xmin < -360 or box.xmax > min(360, box.xmin + 360)
    ):
        raise UsageError(
            "--bounds are not on the globe. Give longitude first: WEST,SOUTH,EAST,NORTH. "
            "Bounds stay in degrees with --crs. For a map on a plane, give `release points` "
            "--coordinates planar."
        )
    if any(map(_too_precise, given, box.axes * 2)):
        rounded = Box.from_axes(*(rounded_out(axis, 1) for axis in box.axes))
        raise UsageError(
            "--bounds have so many digits that they look copied from the data, whose outermost "
            "points they would give away. Take bounds from public knowledge, such as "
            f"{rounded.flag()} if those are known limits, or leave --bounds out."
        )
    return box


def _too_precise(edge: float, axis: tuple[float, float]) -> bool:
    decimals = max(_PUBLIC_DECIMALS, 5 - math.floor(math.log10(axis[1] - axis[0])))
    return not math.isclose(edge, round(edge, decimals), rel_tol=1e-15)  # This allows 0.1 + 0.2.


def rounded_out(interval: tuple[float, float], digits: int) -> tuple[float, float]:
    """Round both ends outwards, to `digits` places after the first digit of the width."""
    decimals = digits - math.floor(math.log10(interval[1] - interval[0]))
    step = 10.0**-decimals
    low, high = math.floor(interval[0] / step), math.ceil(interval[1] / step)
    return round(low * step, decimals), round(high * step, decimals)


def smallest_side(low: float, high: float) -> float:
    return max(1 / LARGEST_COORDINATE, SMALLEST_RELATIVE_SIDE * max(abs(low), abs(high)))


def is_near_box(box: Box, x: Any, y: Any, lonlat: bool) -> Any:
    """Tell which of these finite points are no further from the box than its longer side."""
    width, height = box.xmax - box.xmin, box.ymax - box.ymin
    across, up = x - (box.xmin + width / 2), y - (box.ymin + height / 2)
    if lonlat:
        across = (across + 180) % 360 - 180
    reach = max(width, height)
    return (abs(across) <= width / 2 + reach) & (abs(up) <= height / 2 + reach)
