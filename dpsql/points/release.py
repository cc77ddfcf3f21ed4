"""A stored point release."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from dpsql.db.catalog import Connection
from dpsql.points.macros import create_macros
from dpsql.releases import release

REGIONS_MARK = (
    "Estimated counts per polygon, from cells. A point in several polygons counts in each."
)
_MACROS = ("dp_cells", "dp_range_count", "range_count", "grid", "sample_points")


class Release(release.Release):
    needed = ("cells",)
    objects = ("about", "spending", "hierarchy", "cells", "regions", *_MACROS)
    example = "SELECT * FROM {}.cells ORDER BY density DESC LIMIT 10"

    @classmethod
    def owns(cls, name: str, comment: str | None) -> bool:
        """`regions` is a free name until `aggregate`."""
        return name in cls.objects and (name != "regions" or comment == REGIONS_MARK)

    @classmethod
    def formats(cls) -> dict[str, Callable[[Path], Any]]:
        from dpsql.points.geojson import GeoJson

        return {".geojson": GeoJson}

    def create_macros(self, cursor: Connection) -> None:
        create_macros(cursor, self.name)
