"""Coordinates in a declared reference system, as longitude and latitude on WGS 84."""

from collections.abc import Callable
from typing import Any

LONLAT = "OGC:CRS84"

Transform = Callable[[Any, Any], tuple[Any, Any]]  # of arrays; each point is moved on its own


def to_lonlat(crs: Any) -> Transform | None:
    """None if the system is not declared, not known, or not tied to the Earth."""
    if crs in (LONLAT, "EPSG:4326"):  # Files hold x first, whatever their system's axes.
        return lambda x, y: (x, y)
    if (known := _known(crs)) is None:
        return None
    import pyproj

    try:
        return pyproj.Transformer.from_crs(known, LONLAT, always_xy=True).transform
    except pyproj.exceptions.ProjError:
        return None


def from_lonlat(shapes: Any, crs: str) -> Any:
    """Shapes that `to_lonlat` took out of a planar system, back in it to six decimals."""
    import pyproj
    import shapely

    forth = pyproj.Transformer.from_crs(crs, LONLAT, always_xy=True)

    def back(x: Any, y: Any) -> tuple[Any, ...]:
        return tuple(axis.round(6) for axis in forth.transform(x, y, direction="INVERSE"))

    return shapely.transform(shapes, back, interleaved=False)


def planar_name(crs: Any) -> str | None:
    """The name of a declared system, unless it has longitude and latitude."""
    if crs in (None, LONLAT, "EPSG:4326"):
        return None
    if (known := _known(crs)) is None:
        return str(crs)[:60]
    return None if known.is_geographic else known.name


def spelled(crs: Any) -> str:
    """A known system as text: its code if it has one."""
    return _known(crs).to_string()


def _known(crs: Any) -> Any:
    if crs is None:
        return None
    import pyproj

    try:
        found = pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        return None
    return found if found.is_geographic or found.is_projected else None
