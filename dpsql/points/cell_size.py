"""`--min-cell`: the least side that a cell may have."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dpsql.errors import UsageError
from dpsql.places.box import EARTH_RADIUS_KM, Box

if TYPE_CHECKING:  # `--help` needs no NumPy
    from dpsql.arrays import Floats

_METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
_METRES_PER_DEGREE = math.radians(1000 * EARTH_RADIUS_KM)
_POLAR = 89  # nearer a pole, no cell that touches it could be split


def parse_size(given: object, lonlat: bool | None) -> float:
    """In degrees of latitude, or in a plane's own units. `lonlat` is None until it is known."""
    found = re.fullmatch(
        r"(\d+\.?\d*|\.\d+)(e[+-]?\d\d?)? ?(m|km|ft|mi)?", str(given).strip().lower()
    )
    size = float(found[1] + (found[2] or "")) if found else 0
    if not found or not 0 < size < math.inf:
        raise UsageError("--min-cell takes a length above 0, such as 250m, 1km, 500ft or 0.5mi.")
    if lonlat and not found[3]:
        raise UsageError(f"--min-cell needs a unit on the globe, such as {size:g}m.")
    if lonlat is False and found[3]:
        raise UsageError(
            "The unit of planar coordinates is not known. Give --min-cell as a plain number in "
            f"that unit, such as {size:g}."
        )
    return size * _METRES[found[3]] / _METRES_PER_DEGREE if found[3] else size


@dataclass(frozen=True)
class LeastCell:
    size: float  # as `parse_size` gives it
    bounds: Box
    lonlat: bool

    def parts(self, boxes: Floats) -> Floats:
        """Into how many each side of these boxes of the unit square may be cut: at least one."""
        import numpy as np

        (west, east), (south, north) = self.bounds.axes
        width, height = ((boxes[:, 2:] - boxes[:, :2]) * [east - west, north - south]).T
        if self.lonlat:
            poleward = np.abs(south + boxes[:, 1::2] * (north - south)).max(axis=1)
            width = width * np.cos(np.radians(np.minimum(poleward, _POLAR)))
        return np.maximum(np.floor(np.minimum(width, height) / self.size), 1)
