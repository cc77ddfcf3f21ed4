"""Public polygons, as keys."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from dpsql.errors import FileError
from dpsql.sources.columns import find_column
from dpsql.sources.keys import Keys
from dpsql.sources.load.crs import Transform, planar_name, spelled, to_lonlat
from dpsql.sources.load.files import stem_and_suffix, table_parts
from dpsql.sources.load.geojson import Feature, as_text, read_features
from dpsql.sources.load.gis import gis_layer
from dpsql.sources.load.parquet import parquet_layer

Shapes = NDArray[np.object_]

_STEPS = 200  # across the map: a straight edge bends when it is reprojected


@dataclass(frozen=True, kw_only=True)
class Polygons(Keys):
    shapes: Shapes  # valid, and perhaps empty
    key: str = "region"  # the property that names them
    crs: str | None = None  # if it is declared, and the shapes are not in longitude and latitude
    projected_from: str | None = None  # the file's planar CRS, if the shapes were taken out of it


def read_polygons(path: Path, key: str | None = None, *, lonlat: bool = True) -> Polygons:
    """In the file's order. Features that share a key are joined; with no key, they count from 1
    and may be lines.

    With `lonlat`, those in a known CRS are reprojected. Otherwise a planar one is left as it is.
    """
    (properties, shapes, crs), keyless = _read(path), key is None
    key, labels = (
        ("region", range(1, len(shapes) + 1)) if key is None else _keys(path, properties, key)
    )
    name, projected_from = planar_name(crs), None
    if (lonlat or name is None) and (transform := to_lonlat(crs)):
        projected_from = None if name is None else spelled(crs)
        shapes, name = _reprojected(path, shapes, transform, planar=name is not None), None
    joined: dict[str | int, list[Any]] = defaultdict(list)
    for number, (label, shape) in enumerate(zip(labels, shapes, strict=True), 1):
        is_line = keyless and shapely.get_dimensions(shape) == 1
        joined[label].append(shapely.force_2d(shape) if is_line else _area(path, number, shape))
    polygons = np.array(
        [parts[0] if len(parts) == 1 else shapely.union_all(parts) for parts in joined.values()]
    )
    return Polygons(
        pa.array(list(joined)),
        path,
        shapes=polygons,
        key=key,
        crs=name,
        projected_from=projected_from,
    )


def _read(path: Path) -> tuple[list[dict[str, Any]], Shapes, Any]:
    """Each feature's properties and shape, and the CRS."""
    if not path.exists():
        raise FileError(f"Cannot read {path}: No such file or directory.")
    with table_parts(path.absolute()) as parts:
        if len(parts) > 1:
            raise FileError(f"{path.name} holds several files. Name the one with the polygons.")
        file = parts[0].path
        suffix = stem_and_suffix(file)[1]
        if suffix in (".shp", ".gpkg"):
            layer = gis_layer(file, "Polygon", None, None)
        elif suffix in (".parquet", ".geoparquet"):
            layer = parquet_layer(file)
        else:
            features, crs = read_features(file)
            shapes = [_shape(path, number, each) for number, each in enumerate(features, 1)]
            return [each.properties for each in features], np.array(shapes, object), crs
    return layer.attributes.to_pylist(), layer.shapes, layer.crs


def _keys(path: Path, properties: list[dict[str, Any]], key: str) -> tuple[str, Any]:
    """The property's name as the file spells it, and each feature's value of it."""
    names = list(dict.fromkeys(name for each in properties for name in each if name))
    if not names:
        raise FileError(f"{path.name} has no features with properties. Give each polygon a name.")
    key = find_column(names, key, "--key")
    values: list[Any] = [each.get(key) for each in properties]
    if None in values:
        raise FileError(
            f"{path.name}, feature {values.index(None) + 1}: it has no value for {key!r}. "
            f"Fill it in, or give --key another of: {', '.join(names)}."
        )
    # Shapefiles often keep whole numbers in a field with decimals.
    values = [
        int(v) if type(v) is float and v.is_integer() and abs(v) < 2**53 else v for v in values
    ]
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return key, values
    return key, [as_text(value) for value in values]


def _shape(path: Path, number: int, feature: Feature) -> Any:
    try:
        return None if feature.geometry is None else shapely.geometry.shape(feature.geometry)
    except (shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError) as bad:
        raise FileError(
            f"{path.name}, feature {number}: its geometry is malformed ({bad}). Mend or remove it."
        ) from bad


def _reprojected(path: Path, shapes: Shapes, transform: Transform, *, planar: bool) -> Shapes:
    if not planar:
        return shapely.transform(shapes, transform, interleaved=False)
    corners = shapely.get_coordinates(shapes)
    if len(corners) and 0 < (width := np.ptp(corners, axis=0).max()) < np.inf:
        shapes = shapely.segmentize(shapes, width / _STEPS)
    shapes = shapely.transform(shapes, transform, interleaved=False)
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise FileError(f"{path.name} has coordinates that its CRS cannot have. Correct the CRS.")
    # A ring that crosses the antimeridian goes on past 180, rather than back around the globe.
    parts, owners = shapely.get_parts(shapes, return_index=True)
    points, ring = shapely.get_coordinates(shapely.get_exterior_ring(parts), return_index=True)
    jumps = (abs(np.diff(points[:, 0])) > 180) & (np.diff(ring) == 0)
    torn = np.unique(owners[ring[1:][jumps]])
    shapes[torn] = shapely.transform(shapes[torn], lambda x, y: (x % 360, y), interleaved=False)
    return shapes


def _area(path: Path, number: int, shape: Any) -> Any:
    """The feature's area as a valid shape; empty if it has no geometry."""
    if shape is None:
        return shapely.Polygon()
    if shapely.get_dimensions(shape) < 2 and not shape.is_empty:
        raise FileError(
            f"{path.name}, feature {number}: a {shape.geom_type} has no area. "
            "Keep only polygons in the file."
        )
    shape = shapely.force_2d(shape)
    if not shape.is_valid:
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    # A collection's polygons may overlap, and its lines and points hold nothing.
    return shape.buffer(0) if shape.geom_type == "GeometryCollection" else shape
