"""The names of coordinate reference systems, for messages and metadata."""

from typing import Any

from dpsql.places.crs import WGS84, known_system


def planar_name(crs: Any) -> str | None:
    """Return the name of a declared system, unless it has longitude and latitude."""
    if crs is None or crs in WGS84:
        return None
    if (known := known_system(crs)) is None:
        return str(crs)[:60]
    return None if known.is_geographic else known.name


def spelled(crs: Any) -> str:
    """Spell a known system as text, which is its code if it has one."""
    return known_system(crs).to_string()
