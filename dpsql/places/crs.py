"""Converting coordinates in a declared reference system to longitude and latitude on WGS 84."""

from collections.abc import Callable
from typing import Any

LONLAT = "OGC:CRS84"
WGS84 = (LONLAT, "EPSG:4326")  # Files and rows hold x first, whatever their system's axes.

Transform = Callable[[Any, Any], tuple[Any, Any]]  # It moves each point of two arrays on its own.


def rows_to_lonlat(crs: str) -> Transform:
    """Wrap `to_lonlat` for a function that DuckDB calls. No coordinate makes it fail."""
    from concurrent.futures import ThreadPoolExecutor

    import numpy as np

    # pyproj crashes in DuckDB's threads, which lose their Python state between calls.
    transform, worker = to_lonlat(crs), ThreadPoolExecutor(1)
    assert transform is not None

    def moved(x: Any, y: Any) -> tuple[Any, Any]:
        lon, lat = np.atleast_1d(*worker.submit(transform, x, y).result())
        return lon, lat

    return moved


def to_lonlat(crs: Any) -> Transform | None:
    """Return the transform, or None if the system is undeclared, unknown or not on the Earth."""
    if crs in WGS84:
        return lambda x, y: (x, y)
    if (known := known_system(crs)) is None:
        return None
    import pyproj

    try:
        return pyproj.Transformer.from_crs(known, LONLAT, always_xy=True).transform
    except pyproj.exceptions.ProjError:
        return None


def known_system(crs: Any) -> Any:
    if crs is None:
        return None
    import pyproj

    try:
        found = pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        return None
    return found if found.is_geographic or found.is_projected else None
