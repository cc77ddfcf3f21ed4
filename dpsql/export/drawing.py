"""The shapes of a table's rows: rectangles, regions, or lines between regions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from dpsql.arrays import Ints
from dpsql.db import catalog
from dpsql.db.arrow import numpy_array
from dpsql.db.catalog import Connection
from dpsql.export.contents import ROWS_AT_ONCE, Table
from dpsql.places.areas import Shapes, shifted

_SIDES = ("xmin", "ymin", "xmax", "ymax")
VERTICES_AT_ONCE = 2**22  # Batches of detailed polygons have fewer rows, to bound their memory.


@dataclass(frozen=True)
class Drawing:
    """A table's rows with their shapes.

    Attributes:
        query: The query that gives the rows.
        draw: Given a batch of rows, it returns shapes, and each row's index into them or -1.
        type: The GeoJSON geometry type. It is a Multi type if any shape needs that.
        rows_at_once: The number of rows in a batch.
        implied: The columns that the shape makes redundant.
        notes: Notes for whoever exports.
    """

    query: str
    draw: Callable[[pa.RecordBatch], tuple[Shapes, Ints]]
    type: str
    rows_at_once: int = ROWS_AT_ONCE
    implied: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def rectangles(cursor: Connection, cells: Table, lonlat: bool) -> Drawing:
    def draw(rows: pa.RecordBatch) -> tuple[Shapes, Ints]:
        sides = np.column_stack([numpy_array(rows[side]) for side in _SIDES])
        shapes = shapely.polygons(sides[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]])
        return _on_the_globe(shapes) if lonlat else shapes, np.arange(len(rows))

    crossing = "xmin < 180 AND xmax > 180 OR xmin < -180 AND xmax > -180"
    cut = lonlat and catalog.scalar(cursor, f"SELECT bool_or({crossing}) FROM ({cells.query})")
    return Drawing(cells.query, draw, "MultiPolygon" if cut else "Polygon", implied=_SIDES)


class Regions:
    """Named polygons, from a table with the columns `region` and `geometry`.

    Each of its columns `within` names larger zones, whose shapes are the unions of their regions.
    """

    def __init__(
        self, cursor: Connection, table: Table, lonlat: bool, within: Sequence[str] = ()
    ) -> None:
        rows = cursor.sql(table.query).to_arrow_table()
        shapes = shapely.orient_polygons(shapely.from_wkt(rows["geometry"].to_pylist()))
        self._names, self._lonlat = rows["region"].combine_chunks(), lonlat
        self._shapes = regions = _on_the_globe(shapes) if lonlat else shapes
        self._larger: dict[str, tuple[pa.Array, int]] = {}  # Each has names, and its first shape.
        for column in within:
            names = rows[column].drop_null().unique()
            self._larger[column] = names, len(self._shapes)
            zones = _positions(rows[column].combine_chunks(), names)
            unions = [shapely.union_all(regions[zones == zone]) for zone in range(len(names))]
            self._shapes = np.append(self._shapes, shapely.orient_polygons(unions))
        self._drawn = np.append(shapely.get_num_coordinates(self._shapes) > 0, False)

    def _places(self, rows: pa.RecordBatch, column: str) -> Ints:
        names, first = self._larger.get(column, (self._names, 0))
        places = _positions(rows[column], names)
        places[places >= 0] += first
        return np.where(self._drawn[places], places, -1)

    def polygons(self, query: str, *columns: str) -> Drawing:
        """Draw each row as the polygon that one of these columns names."""

        def draw(rows: pa.RecordBatch) -> tuple[Shapes, Ints]:
            places = np.max([self._places(rows, column) for column in columns], axis=0)
            used = np.unique(places[places >= 0])
            return self._shapes[used], np.where(places < 0, -1, np.searchsorted(used, places))

        multi = (shapely.get_type_id(self._shapes) == shapely.GeometryType.MULTIPOLYGON).any()
        most = int(shapely.get_num_coordinates(self._shapes).max(initial=1))
        rows_at_once = min(ROWS_AT_ONCE, 1 + VERTICES_AT_ONCE // most)
        return Drawing(query, draw, "MultiPolygon" if multi else "Polygon", rows_at_once)

    def lines(self, query: str, start: str, end: str) -> Drawing:
        """Draw each flow as a line, the short way round. A flow within one region has no shape."""
        points = shapely.centroid(self._shapes)
        outside = ~shapely.contains(self._shapes, points)
        points[outside] = shapely.point_on_surface(self._shapes[outside])
        centres = np.full((len(points) + 1, 2), np.nan)
        centres[self._drawn] = shapely.get_coordinates(points)
        wraps = self._lonlat and np.ptp(centres[self._drawn, 0]) > 180

        def draw(rows: pa.RecordBatch) -> tuple[Shapes, Ints]:
            ends = np.stack([centres[self._places(rows, name)] for name in (start, end)], axis=1)
            if wraps:
                ends[:, 1, 0] -= 360 * np.rint((ends[:, 1, 0] - ends[:, 0, 0]) / 360)
            drawn = np.abs(ends[:, 1] - ends[:, 0]).sum(1) > 0
            lines = shapely.linestrings(ends[drawn])
            return _on_the_globe(lines) if wraps else lines, np.where(drawn, drawn.cumsum() - 1, -1)

        return Drawing(query, draw, "MultiLineString" if wraps else "LineString")


def _positions(values: pa.Array, names: pa.Array) -> Ints:
    """Find each value among the names, or give -1."""
    found = pc.index_in(values, names)
    places = np.full(len(values), -1)
    places[numpy_array(pc.indices_nonzero(found.is_valid()))] = numpy_array(found.drop_null())
    return places


def _on_the_globe(shapes: Shapes) -> Shapes:
    """Move shapes to within ±180 degrees, and cut them at the antimeridian, as RFC 7946 asks."""
    west, _, east, _ = shapely.bounds(shapes).T
    for beyond, shift in ((west >= 180, -360), (east <= -180, 360)):
        shapes[beyond] = shifted(shapes[beyond], shift)
    crossing = (west < 180) & (east > 180) | (west < -180) & (east > -180)
    if crossing.any():
        shapes[crossing] = _cut(shapes[crossing])
    return shapes


def _cut(shapes: Shapes) -> Shapes:
    dimension = shapely.get_dimensions(shapes[0])
    pieces = []
    for shift in (0, -360, 360):
        window = (-180 - shift, -91, 180 - shift, 91)
        if dimension == 1:  # Clipping is far quicker, but it could make a polygon invalid.
            inside = shapely.clip_by_rect(shapes, *window)
        else:
            valid = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
            inside = shapely.orient_polygons(shapely.intersection(valid, shapely.box(*window)))
        pieces.append(shifted(inside, shift))
    parts, piece = shapely.get_parts(np.column_stack(pieces).ravel(), return_index=True)
    kept = (shapely.get_dimensions(parts) == dimension) & ~shapely.is_empty(parts)
    join = shapely.multilinestrings if dimension == 1 else shapely.multipolygons
    return join(parts[kept], indices=piece[kept] // len(pieces), out=shapes.copy())
