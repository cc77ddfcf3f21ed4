"""The checks on `--crs`, which run before the charge."""

import re
from collections.abc import Callable
from typing import Any

from dpsql.errors import UsageError
from dpsql.places.bounds import is_near_box
from dpsql.places.box import Box
from dpsql.places.crs import rows_to_lonlat, to_lonlat


def parse_crs(given: object) -> str:
    """Check `--crs`, and spell it as a release stores it."""
    text = str(given).strip()
    # PROJ would take any other word for a part of some system's name: "foo" is Amersfoort.
    if not re.search(r"^\d+$|[:\[=]", text) or to_lonlat(text) is None:
        raise UsageError(
            f"--crs takes a geographic or projected system, and PROJ knows none as {text[:60]!r}. "
            "Give its code, such as --crs EPSG:32610."
        )
    return f"EPSG:{text}" if text.isdigit() else text


def rows_near(box: Box, crs: str) -> Callable[[Any, Any], Any]:
    """Return a test of which points, given in `crs`, are near a box in longitude and latitude."""
    import numpy as np

    transform = rows_to_lonlat(crs)

    def is_near(x: Any, y: Any) -> Any:
        lon, lat = transform(x, y)
        return is_near_box(box, np.nan_to_num(lon), lat, lonlat=True)

    return is_near
