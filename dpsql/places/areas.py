"""Public shapes as valid areas in longitude and latitude, also around a pole or across 180°."""

from functools import partial
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from dpsql.arrays import Bools, Floats
from dpsql.errors import FileError
from dpsql.places.crs import LONLAT, Transform, to_lonlat
from dpsql.places.crs_names import planar_name

Shapes = NDArray[np.object_]

# A straight edge bends when it is reprojected, so it is split. Finer steps follow it more closely,
# and give larger shapes. A step is limited both as a part of the map and in degrees of longitude,
# since a short edge near a pole spans many of those.
_STEPS = 200
_LONGEST_STEP = 2
# An edge through a pole never gets short enough. More halvings come closer, and take longer.
_MOST_HALVINGS = 20
# A ring around the globe is taken to circle a pole from this latitude on. A lower one would refuse
# more bands that are meant as they are drawn.
_POLAR = 60


def valid_area(shape: Any) -> Any:
    """Repair a polygon. A missing one becomes an empty one."""
    if shape is None:
        return shapely.Polygon()
    shape = shapely.force_2d(shape)
    if not shape.is_valid:
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    # A collection's polygons may overlap, and its lines and points hold nothing.
    return shape.buffer(0) if shape.geom_type == "GeometryCollection" else shape


def shifted(shapes: Shapes, east: int) -> Shapes:
    return shapely.transform(shapes, partial(np.add, [east, 0]))


def fit_the_globe(shapes: Shapes) -> bool:
    """Tell whether every coordinate could be a longitude and a latitude."""
    return bool((abs(shapely.get_coordinates(shapes)) <= [360, 90]).all())


def in_lonlat(shapes: Shapes, crs: Any, source: str) -> Shapes:
    """Reproject shapes from a known CRS. One that crosses the antimeridian goes on past 180."""
    transform = to_lonlat(crs)
    assert transform is not None
    if planar_name(crs) is None:
        _check_no_ring_circles_a_pole(shapes, source)
        return shapely.transform(shapes, transform, interleaved=False)
    corners = shapely.get_coordinates(shapes)
    if len(corners) and 0 < (width := np.ptp(corners, axis=0).max()) < np.inf:
        shapes = shapely.segmentize(shapes, width / _STEPS)
    moved = shapely.transform(shapes, transform, interleaved=False)
    if not np.isfinite(shapely.get_coordinates(moved)).all():
        raise FileError(f"{source} has coordinates that its CRS cannot have. Correct the CRS.")
    for index in _with_long_steps(moved, _LONGEST_STEP):
        moved[index] = _ring_by_ring(shapes[index], transform)
    return moved


def from_lonlat(shapes: Shapes, crs: str) -> Shapes:
    """Move shapes that `in_lonlat` took out of a planar system back into it, to six decimals."""
    import pyproj

    forth = pyproj.Transformer.from_crs(crs, LONLAT, always_xy=True)

    def back(x: Floats, y: Floats) -> tuple[Floats, ...]:
        return tuple(axis.round(6) for axis in forth.transform(x, y, direction="INVERSE"))

    return shapely.transform(shapes, back, interleaved=False)


def _with_long_steps(shapes: Shapes, degrees: float) -> NDArray[np.int64]:
    """Find the shapes that have an edge which spans more longitude than this."""
    parts, owners = shapely.get_parts(shapes, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    long = (abs(np.diff(points[:, 0])) > degrees) & (np.diff(ring) == 0)
    return np.unique(owners[part[ring[1:][long]]])


def _ring_by_ring(shape: Any, transform: Transform) -> Any:
    pieces = []
    for polygon in shapely.get_parts(valid_area(shape)):
        shell, *holes = (_enclosed(ring, transform) for ring in shapely.get_rings(polygon))
        pieces.append(shapely.difference(shell, shapely.union_all(holes)) if holes else shell)
    area = shapely.union_all(pieces)
    on_prime_meridian = shapely.intersects(area, shapely.LineString([(0, -90), (0, 90)]))
    return area if on_prime_meridian else _within_one_turn(area, west=0)


def _enclosed(ring: Any, transform: Transform) -> Any:
    """Return the area inside a projected ring, in longitudes from -180 to 180."""
    points = shapely.get_coordinates(ring)
    for _ in range(_MOST_HALVINGS):
        lon, lat = transform(*points.T)
        lon = np.unwrap(lon, period=360)
        long = np.flatnonzero(abs(np.diff(lon)) > _LONGEST_STEP)
        if not len(long):
            break
        points = np.insert(points, long + 1, (points[long] + points[long + 1]) / 2, axis=0)
    corners = np.column_stack([lon, lat]).round(10)  # A seam's two sides must meet exactly.
    if abs(lon[-1] - lon[0]) > 180:  # It goes once around the globe, so it encloses a pole.
        pole = np.copysign(90, lat.mean())
        corners = np.vstack([corners, [corners[-1, 0], pole], [corners[0, 0], pole]])
    return _within_one_turn(valid_area(shapely.Polygon(corners)), west=-180)


def _within_one_turn(area: Any, west: float) -> Any:
    window = shapely.box(west, -90, west + 360, 90)
    copies = [shapely.transform(area, partial(_turned, turns)) for turns in range(-2, 3)]
    pieces = shapely.intersection(list(map(valid_area, copies)), window)
    return shapely.union_all([valid_area(piece) for piece in pieces if piece.area > 0])


def _turned(turns: int, corners: Floats) -> Floats:
    return np.add(corners, [360 * turns, 0]).round(10)


def _check_no_ring_circles_a_pole(shapes: Shapes, source: str) -> None:
    """Refuse a ring around a pole. Its edges are straight in degrees, so it encloses a sliver."""
    for index in _with_long_steps(shapes, 180):
        if any(map(_circles_a_pole, shapely.get_rings(shapely.get_parts(shapes[index])))):
            raise FileError(
                f"{source}, feature {index + 1}: a ring goes around a pole, which a polygon in "
                "longitude and latitude cannot enclose. Give it corners at the pole, from -180 "
                "to 180, or save the file in a polar CRS such as EPSG:3413 or EPSG:3031."
            )


def _circles_a_pole(ring: Any) -> bool:
    lon, lat = shapely.get_coordinates(ring).T
    around = abs(np.unwrap(lon, period=360)[-1] - lon[0]) > 180
    # A band such as Antarctica is closed by one edge along its highest latitude.
    at_top: Bools = abs(lat) == abs(lat).max()
    closed = ((abs(np.diff(lon)) > 359) & at_top[1:] & at_top[:-1]).any() and not at_top.all()
    return bool(around and not closed and _POLAR <= abs(lat).min() <= abs(lat).max() < 89.9)
