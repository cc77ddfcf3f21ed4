"""Rectangles in the user's coordinates."""

from typing import NamedTuple

from dpsql.db.statements import double

EARTH_RADIUS_KM = 6371.0072  # This sphere has the same area as the WGS 84 ellipsoid.
# Between this length and its reciprocal, areas and densities are finite.
LARGEST_COORDINATE = 1e100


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


LONGITUDES = Box(-360.0, -90.0, 360.0, 90.0)  # Some data sets count from 0 to 360.
PLANE = Box(-LARGEST_COORDINATE, -LARGEST_COORDINATE, LARGEST_COORDINATE, LARGEST_COORDINATE)
