"""Making keys of polygons or hexagons, and finding each zone's neighbours."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from dpsql.arrays import Bools, Floats, Ints
from dpsql.counts import tuning
from dpsql.counts.domain import Zones
from dpsql.counts.layout import Key
from dpsql.counts.options import Options
from dpsql.errors import FileError, UsageError
from dpsql.places.areas import fit_the_globe, from_lonlat, in_lonlat, valid_area
from dpsql.places.bounds import is_near_box
from dpsql.places.box import Box
from dpsql.places.crs import LONLAT, rows_to_lonlat
from dpsql.places.crs_checks import rows_near
from dpsql.places.crs_names import planar_name
from dpsql.places.hexagons import Hexagons, expected_cells
from dpsql.places.locate import PolygonIndex
from dpsql.public.polygons import Polygons, read_polygons
from dpsql.releases.release import area_unit
from dpsql.runtime.arguments import check_location

MOST_REGIONS = 250_000  # More would allow finer maps, and need more memory.


def find_polygons(options: Options) -> Polygons:
    if isinstance(options.regions, pa.Table):  # These are the regions of an earlier release.
        names, outlines = options.regions["region"], options.regions["geometry"].to_pylist()
        about = options.regions.schema.metadata
        return Polygons(
            names,
            shapes=shapely.from_wkt(outlines),
            crs=None if about[b"area_unit"].decode() == area_unit(lonlat=True) else "planar",
            projected_from=about[b"regions_crs"].decode() or None,
        )
    check_location("--regions", options.regions)
    if options.key is None:
        raise UsageError("--regions needs --key, the property that names each polygon.")
    return read_polygons(Path(options.regions).expanduser(), options.key, encoding=options.encoding)


def polygon_zones(polygons: Polygons, named_lonlat: bool, rows_crs: str | None = None) -> Zones:
    """Decide the polygons' coordinate system. With `rows_crs`, it is longitude and latitude."""
    shapes = polygons.shapes
    _check_number(len(shapes))
    if not shapely.area(shapes).sum() > 0:
        raise FileError("No polygon of --regions has an area. Check the file's geometry.")
    may_be_degrees = polygons.crs is None and fit_the_globe(shapes)
    rows_in_degrees = named_lonlat or rows_crs is not None
    # Small numbers alone say nothing: a floor plan has them too.
    lonlat = may_be_degrees and (polygons.declared or rows_in_degrees)
    if not lonlat and planar_name(rows_crs) is not None:  # They can only be in the rows' system.
        shapes = np.array(list(map(valid_area, in_lonlat(shapes, rows_crs, "--regions"))))
        lonlat = True
    if rows_in_degrees and not lonlat:
        raise FileError(
            "The rows have longitude and latitude, but the polygons of --regions do not. "
            "Declare the file's CRS, or convert it to EPSG:4326."
        )
    west, south, east, north = shapely.total_bounds(shapes)
    places, crs = PolygonIndex(shapes, lonlat).places, polygons.projected_from
    if crs is None or rows_in_degrees:
        return Zones(polygons.values, shapes, lonlat, places, crs)
    # The polygons go back, and not the rows forth, so that a row on a border stays on it.
    planar = PolygonIndex(shapely.make_valid(from_lonlat(shapes, crs)), False).places

    def in_either_system(x: Floats, y: Floats) -> Ints:
        """Place each row in degrees if it could be in them, since no option names its system."""
        in_degrees = (abs(x) <= 360) & (south <= y) & (y <= north)
        in_degrees[in_degrees] = (x[in_degrees] - west) % 360 <= east - west
        return np.where(in_degrees, places(x, y), planar(x, y))

    return Zones(polygons.values, shapes, lonlat, in_either_system, crs)


def with_properties(zones: Zones, polygons: Polygons, options: Options) -> Zones:
    """Add the larger zones and the populations that the options ask for."""
    found = polygons.properties or _StoredProperties(options.regions)
    within = {name: found.larger_zones(name) for name in options.within or ()}
    population = None if options.population is None else found.populations(options.population)
    return replace(zones, within=within, population=population)


class _StoredProperties:
    """The properties that an earlier release kept in `regions`. See `Release.options`."""

    def __init__(self, regions: pa.Table) -> None:
        self._regions, self._kept = regions, json.loads(regions.schema.metadata[b"properties"])

    def larger_zones(self, name: str) -> pa.Array:
        return self._column("--within", name, {each: each for each in self._kept["within"]})

    def populations(self, name: str) -> pa.Array:
        return self._column("--population", name, {self._kept["population"] or "": "population"})

    def _column(self, flag: str, name: str, columns: dict[str, str]) -> pa.Array:
        for kept, column in columns.items():
            if kept and kept.lower() == name.lower():
                return self._regions[column].combine_chunks()
        raise UsageError(
            f"The release that --like names did not keep {name!r}, which {flag} asks for. Give "
            "--regions and --key again."
        )


def hexagon_zones(box: Box, resolution: int) -> Zones:
    _check_number(expected_cells(box, resolution))
    hexagons = Hexagons(box, resolution)
    return Zones(hexagons.names, hexagons.shapes, True, hexagons.places)


def for_rows_in(zones: Zones, crs: str) -> Zones:
    """Let the zones take points in `crs`. A point's zone still depends on that point alone."""
    transform = rows_to_lonlat(crs)
    return replace(zones, places=lambda x, y: zones.places(*transform(x, y)))


def near_zones(zones: Zones, crs: str | None) -> Callable[[Floats, Floats], Bools]:
    """Return a test of which points are near the zones, in any system that they may be in."""
    extent = Box(*shapely.total_bounds(zones.shapes))
    if not zones.lonlat:
        return lambda x, y: is_near_box(extent, x, y, lonlat=False)
    in_degrees = rows_near(extent, crs or LONLAT)
    if crs or zones.projected_from is None:
        return in_degrees
    projected = rows_near(extent, zones.projected_from)
    return lambda x, y: in_degrees(x, y) | projected(x, y)


def _check_number(regions: float) -> None:
    if regions > MOST_REGIONS:
        raise UsageError(
            f"That is about {regions:,.0f} regions, and the limit is {MOST_REGIONS:,}. "
            "Use larger ones, or `dpsql release points`."
        )


def zone_keys(zones: Zones, flows: bool) -> list[Key]:
    """Make the key `region`, and for flows `to_region`, with two rings of neighbours for each."""
    from scipy.spatial import KDTree  # It is slow to import, and tables without zones need none.

    boxes = np.nan_to_num(shapely.bounds(zones.shapes))
    if zones.lonlat:
        boxes[:, ::2] *= np.cos(np.radians(np.median(boxes[:, 1])))
    centres, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    # The second ring has twice the zones of the first. The nearest of all is the zone itself.
    nearest = KDTree(centres).query(centres, 1 + 3 * tuning.NEIGHBOURS)[1][:, 1:]
    rings = tuple(np.hsplit(np.where(nearest < len(centres), nearest, -1), [tuning.NEIGHBOURS]))
    keys = [Key("region", zones.names, "nullif({region}(x, y), -1)", rings)]
    if flows:
        across, up = (column[:, None] - column for column in centres.T)
        widths = np.sqrt(sides.prod(axis=1))
        steps = np.hypot(across, up) / np.median(widths[widths > 0])
        place = "nullif({region}(to_x, to_y), -1)"
        keys.append(Key("to_region", zones.names, place, rings[:1], steps))
    return keys
