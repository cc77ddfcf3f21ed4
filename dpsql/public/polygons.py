"""Public polygons, as keys."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from dpsql.errors import FileError
from dpsql.places import gdal
from dpsql.places.areas import Shapes, in_lonlat, valid_area
from dpsql.places.crs import to_lonlat
from dpsql.places.crs_names import planar_name, spelled
from dpsql.public.keys import Keys
from dpsql.public.properties import Properties
from dpsql.sources.load.files import stem_and_suffix, table_parts
from dpsql.sources.load.geojson import read_features, read_json
from dpsql.sources.load.gis import private_copy, read_layer
from dpsql.sources.load.parquet import parquet_layer

Features = tuple[list[dict[str, Any]], Shapes, Any]  # their properties and shapes, and the CRS


@dataclass(frozen=True, kw_only=True)
class Polygons(Keys):
    shapes: Shapes  # valid, and perhaps empty
    key: str = "region"  # the property that names them
    crs: str | None = None  # if it is declared, and the shapes are not in longitude and latitude
    projected_from: str | None = None  # the file's planar CRS, if the shapes were taken out of it
    declared: bool = True  # whether the file or its format names a CRS
    properties: Properties | None = None  # if they were read from a file, by a key


def read_polygons(
    path: Path, key: str | None = None, *, lonlat: bool = True, encoding: str | None = None
) -> Polygons:
    """Read polygons in the file's order. Features that share a key are joined.

    Without a key, features are numbered from 1, and may be lines.
    With `lonlat`, those in a known CRS are reprojected. Otherwise a planar one is left as it is.
    """
    keyless = key is None
    features, shapes, crs = _read(path, keyless, encoding)
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise FileError(f"{path.name} has a coordinate that is not a finite number. Correct it.")
    properties = None if key is None else Properties(path, features, key)
    labels = properties.labels if properties else range(1, len(shapes) + 1)
    name, projected_from = planar_name(crs), None
    if (lonlat or name is None) and to_lonlat(crs):
        projected_from = None if name is None else spelled(crs)
        shapes, name = in_lonlat(shapes, crs, path.name), None
    joined: dict[str | int, list[Any]] = defaultdict(list)
    for number, (label, shape) in enumerate(zip(labels, shapes, strict=True), 1):
        is_line = keyless and shapely.get_dimensions(shape) == 1
        joined[label].append(shapely.force_2d(shape) if is_line else _area(path, number, shape))
    whole = [each[0] if len(each) == 1 else shapely.union_all(each) for each in joined.values()]
    return Polygons(
        pa.array(list(joined)),
        path,
        shapes=np.array(whole),
        key=properties.key if properties else "region",
        crs=name,
        projected_from=projected_from,
        declared=crs is not None,
        properties=properties,
    )


def _read(path: Path, keyless: bool, encoding: str | None) -> Features:
    if not path.exists():
        raise FileError(f"Cannot read {path}: No such file or directory.")
    with table_parts(path.absolute()) as parts:
        if len(parts) > 1:
            raise FileError(f"{path.name} holds several files. Name the one with the polygons.")
        file = parts[0].path
        suffix = stem_and_suffix(file)[1]
        if suffix in (".parquet", ".geoparquet"):  # pyogrio's GDAL has no driver for them.
            table, shapes, crs = parquet_layer(file)
            return table.to_pylist(), shapes, crs
        if suffix in (".shp", ".gpkg", ".kml", ".kmz"):
            return _read_layers(file, keyless, encoding)
        return _read_json(file)


def _read_layers(path: Path, keyless: bool, encoding: str | None) -> Features:
    import pyogrio

    with gdal.reading(path) as folder:
        is_kml = path.suffix.lower() in (".kml", ".kmz")
        copy = gdal.as_kmz(path, folder) if is_kml else private_copy(path, folder)
        names = [name for name, kind in pyogrio.list_layers(copy) if kind]
        layers = {name: gdal.straight_shapes(copy, name) for name in names}
        name = gdal.only_layer(path, {name: shapes for name, (shapes, _) in layers.items()})
        if keyless:
            return [], *layers[name]
        if copy.with_suffix(".cpg").exists():  # Then `--encoding` is meant for the rows.
            encoding = None
        _, table = read_layer(path, copy, name, encoding, geometry=False)
    return table.to_pylist(), *layers[name]


def _read_json(path: Path) -> Features:
    document = read_json(path)
    topology = document if isinstance(document, dict) and "objects" in document else None
    collection = gdal.as_features(path, topology) if topology else document
    properties, geometries, crs = read_features(path, collection)
    return properties, gdal.json_shapes(path, geometries, topology), crs


def _area(path: Path, number: int, shape: Any) -> Any:
    if shape is not None and shapely.get_dimensions(shape) < 2 and not shape.is_empty:
        raise FileError(
            f"{path.name}, feature {number}: a {shape.geom_type} has no area. "
            "Keep only polygons in the file."
        )
    return valid_area(shape)
