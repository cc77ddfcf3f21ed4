"""The readers of Parquet, and of GeoParquet points."""

import json
from pathlib import Path
from typing import Any

from dpsql.db.catalog import Connection
from dpsql.db.statements import statement
from dpsql.errors import FileError
from dpsql.sources.load.geojson import is_lonlat_crs
from dpsql.sources.load.geometry import coordinate_names, not_a_point, wkb_coordinates
from dpsql.sources.load.rows import REGISTERED, Rows, one_file


def read_parquet(connection: Connection, path: Path) -> Rows:
    return Rows(statement("load/read_parquet", file=one_file(path)))


def read_geoparquet(connection: Connection, path: Path) -> Rows:
    """Parquet with its primary geometry, if it has one, as two columns of coordinates."""
    found = connection.execute(statement("load/geo_metadata", file=one_file(path))).fetchall()
    if not found:
        return read_parquet(connection, path)
    # Not DuckDB, whose reading of geometry depends on its version and extensions.
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        metadata = json.loads(found[0][0])
        column = metadata["primary_column"]
        described = metadata["columns"][column]
        with pq.ParquetFile(path) as file:
            table = file.read()
        coordinates = _coordinates(table[column], described["encoding"], path)
        lonlat = _is_geographic(described.get("crs", "OGC:CRS84"))
    except (LookupError, TypeError, ValueError, pa.ArrowException) as error:
        raise FileError(
            f"{path.name} is not valid GeoParquet ({error!r}). "
            "Write it again, or load its columns as they are with --format parquet."
        ) from error
    table = table.drop_columns(column)
    fix = "Rename them, or use them instead: load the file with --format parquet."
    names = coordinate_names(table.column_names, lonlat=lonlat, fix=fix)
    for name, values in zip(names, coordinates, strict=True):
        table = table.append_column(name, pa.array(values, pa.float64(), from_pandas=True))
    connection.register(REGISTERED, table)
    return Rows(f"FROM {REGISTERED}", (f"Read {column} as {' and '.join(names)}.",))


def _coordinates(geometries: Any, encoding: str, path: Path) -> tuple[Any, Any]:
    if hasattr(geometries.type, "storage_type"):  # GeoArrow's types, if a library registered them
        geometries = geometries.cast(geometries.type.storage_type)
    if encoding == "WKB":
        return wkb_coordinates(geometries.to_numpy(), path.name)
    if encoding != "point":
        raise not_a_point(path.name, encoding)
    x, y, *_ = geometries.flatten()
    return x.to_numpy(), y.to_numpy()


def _is_geographic(crs: object) -> bool:
    """Whether a CRS, as PROJJSON or by name, has longitude and latitude."""
    match crs:
        case {"type": "GeographicCRS"}:
            return True
        case {"source_crs": inner} | {"components": [inner, *_]}:
            return _is_geographic(inner)
        case {"id": {"code": code}}:
            return is_lonlat_crs(str(code))
    return isinstance(crs, str) and (crs.startswith("GEOG") or is_lonlat_crs(crs))
