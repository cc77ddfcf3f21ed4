"""The H3 cells that meet a box on the globe."""

import math
from functools import cached_property
from itertools import chain, pairwise, repeat

import numpy as np
import pyarrow as pa
import shapely
from h3.api import basic_int as h3
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.places.box import Box
from dpsql.places.locate import PolygonIndex

# A box is cut into pieces of this many degrees, since H3 takes long edges the short way round.
_WIDEST = 90
_RIM_POINTS = 2000
_LEAST_SHRINKING = 1e-4  # This share of a cell is far more than any error of rounding.


def expected_cells(box: Box, resolution: int) -> float:
    """Estimate the number of cells from the box's area, or its length if it is very thin."""
    on_globe = 2 + 120 * 7**resolution
    band = math.sin(math.radians(box.ymax)) - math.sin(math.radians(box.ymin))
    width, height = math.radians(box.xmax - box.xmin), math.radians(box.ymax - box.ymin)
    area = 4 * math.pi / on_globe
    length = max(width * math.cos(math.radians(box.ymin + box.ymax) / 2), height)
    return max(band * width / area, length / math.sqrt(area))


class Hexagons:
    def __init__(self, box: Box, resolution: int) -> None:
        self._box, self._resolution = box, resolution
        cuts = np.arange(-360, 361, _WIDEST)
        edges = [box.xmin, *cuts[(cuts > box.xmin) & (cuts < box.xmax)], box.xmax]
        found = []
        for west, east in pairwise(edges):
            turn = 360 * math.floor((west + 180) / 360)
            found += _covering(
                shapely.box(west - turn, box.ymin, east - turn, box.ymax), resolution
            )
        self._cells = np.unique(np.array(found, np.int64))
        interiors = _well_inside(self.shapes)
        has_none = shapely.is_empty(interiors).all()
        self._interiors = None if has_none else PolygonIndex(interiors, wraps=True)

    @property
    def names(self) -> pa.Array:
        return pa.array(map(h3.int_to_str, self._cells.tolist()), pa.string())

    @cached_property
    def shapes(self) -> NDArray[np.object_]:
        """Return the outlines in longitudes near the box, so that none is torn at 180°."""
        outlines = list(map(h3.cell_to_boundary, self._cells.tolist()))
        corners = np.array(list(chain.from_iterable(outlines)))[:, ::-1]
        cell = np.repeat(np.arange(len(outlines)), list(map(len, outlines)))
        middle = (self._box.xmin + self._box.xmax) / 2
        first = corners[np.flatnonzero(np.diff(cell, prepend=-1)), 0]
        first -= 360 * np.rint((first - middle) / 360)
        corners[:, 0] -= 360 * np.rint((corners[:, 0] - first[cell]) / 360)
        return shapely.polygons(shapely.linearrings(corners, indices=cell))

    def places(self, x: Floats, y: Floats) -> Ints:
        """Return each point's cell, or -1 outside the box. It depends on that point alone.

        Most points are well inside an outline, which is quick to find. H3 places the few others.
        """
        west, south, east, north = self._box
        if not west <= x.min(initial=east) <= x.max(initial=west) <= east:
            x = np.where(np.abs(x) <= 360, x + 360 * (x < west) - 360 * (x > east), np.nan)
        inside = (x >= west) & (x <= east) & (y >= south) & (y <= north)
        found = np.where(inside, self._interiors.places(x, y) if self._interiors else -1, -1)
        if len(rest := np.flatnonzero(inside & (found < 0))):
            points = y[rest].tolist(), x[rest].tolist(), repeat(self._resolution)
            cells = np.fromiter(map(h3.latlng_to_cell, *points), np.int64)
            places = np.searchsorted(self._cells, cells)
            found[rest] = np.where(self._cells.take(places, mode="clip") == cells, places, -1)
        return found


def _covering(piece: shapely.Polygon, resolution: int) -> list[int]:
    """H3's own cover can miss cells at a pole or at 180°, so those along the rim are added."""
    cells = h3.h3shape_to_cells_experimental(h3.geo_to_h3shape(piece), resolution, "overlap")
    rim = shapely.get_coordinates(shapely.segmentize(piece, piece.length / _RIM_POINTS))
    return [*cells, *(h3.latlng_to_cell(y, x, resolution) for x, y in rim.tolist())]


def _well_inside(outlines: NDArray[np.object_]) -> NDArray[np.object_]:
    """Shrink each outline until it lies within its cell, or leave nothing of it.

    A cell's edges are great circles, and so bend away from the outline's straight ones. Shrinking
    towards the centre by a share moves each edge by that share of its distance from the centre.
    """
    corners, cell = shapely.get_coordinates(outlines, return_index=True)
    centres = shapely.get_coordinates(shapely.centroid(outlines))[cell]
    linked = cell[1:] == cell[:-1]
    starts, ends = corners[:-1][linked], corners[1:][linked]

    def off_edge(points: Floats) -> Floats:
        """Return each point's distance from its edge, times that edge's length."""
        along, out = (ends - starts).T, (points - starts).T
        return np.abs(along[0] * out[1] - along[1] * out[0])

    # An edge that crosses the equator bends both ways, so its middle alone would not do.
    bend = np.max([off_edge(_on_great_circle(starts, ends, at)) for at in (0.25, 0.5, 0.75)], 0)
    shares = np.zeros(len(outlines))
    with np.errstate(divide="ignore", invalid="ignore"):
        np.maximum.at(shares, cell[1:][linked], 2 * bend / off_edge(centres[1:][linked]))
    shares += _LEAST_SHRINKING
    west, _, east, _ = shapely.bounds(outlines).T
    is_usable = (shares < 0.5) & (east - west < _WIDEST)  # A wider one may hold a pole.
    shrunk = corners + np.where(is_usable, shares, 0)[cell, None] * (centres - corners)
    interiors = shapely.polygons(shapely.linearrings(shrunk, indices=cell))
    return np.where(is_usable, interiors, shapely.Polygon())


def _on_great_circle(starts: Floats, ends: Floats, share: float) -> Floats:
    """Return the point about this share of the way along each arc, in a longitude near it."""
    (start_lon, start_lat), (end_lon, end_lat) = np.radians(starts).T, np.radians(ends).T
    turn = end_lon - start_lon
    x = (1 - share) * np.cos(start_lat) + share * np.cos(end_lat) * np.cos(turn)
    y = share * np.cos(end_lat) * np.sin(turn)
    z = (1 - share) * np.sin(start_lat) + share * np.sin(end_lat)
    return np.degrees([start_lon + np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
