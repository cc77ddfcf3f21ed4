"""The formats that give each row its shape: GeoJSON, GeoPackage and GeoParquet.

Rows are written a batch at a time. This module is slow to import, so it loads only when needed.
"""

import json
import shutil
import sqlite3
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from dpsql.db.arrow import arrow_array
from dpsql.db.catalog import Connection
from dpsql.db.opening import scratch_database
from dpsql.db.statements import literal, statement
from dpsql.errors import UsageError
from dpsql.export.contents import NO_SHAPES, Handout, Outline
from dpsql.export.drawing import VERTICES_AT_ONCE, Drawing
from dpsql.export.single_file import SingleFile, append_lines
from dpsql.places.areas import Shapes
from dpsql.places.gdal import private_folder
from dpsql.releases.kinds import part_of

_GDAL_SETTINGS = threading.Lock()  # GDAL's settings are shared by the whole process.
_MARKED_UTC = (
    "A GeoPackage marks every time as UTC, with a Z. These are on the release's own clock, so do "
    "not convert them."
)


class MapFile(SingleFile):
    """GeoJSON or GeoPackage, which hold only tables with shapes."""

    def check(self, outlines: list[Outline], replace: bool, kept: list[Path]) -> None:
        first, suffix = outlines[0], self.path.suffix
        drawn = part_of(first.kind, "Release").drawn
        if not (drawn and first.parameters.get("coordinates")):
            raise UsageError(
                f"A {suffix} file holds shapes, and {first.name!r} is a {first.kind} release "
                "without regions. Export it to a .parquet or .csv file."
            )
        if first.table not in (None, *drawn):
            raise UsageError(
                f"A {suffix} file holds shapes, and {first.table} has none. Give --table one of: "
                f"{', '.join(drawn)}. Or export to a .parquet or .csv file."
            )
        super().check(outlines, replace, kept)
        if suffix.lower() == ".gpkg":
            _check_geopackage(self.path)
        elif first.parameters["coordinates"] == "planar":
            hint = " If x and y are degrees, release them with --coordinates lonlat."
            raise UsageError(
                "GeoJSON holds only longitudes and latitudes, and this release is planar. Export "
                f"it to a .gpkg, .parquet or .csv file.{hint if first.kind == 'points' else ''}"
            )

    def holds(self, outline: Outline, release_ids: list[str]) -> bool:
        """A GIS can add layers and styles to a GeoPackage, which replacing it would lose."""
        is_ours = super().holds(outline, release_ids)
        if not is_ours or self.path.suffix.lower() != ".gpkg":
            return is_ours
        address = f"{self.path.resolve().as_uri()}?immutable=1"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as package:
            return len(package.execute("SELECT 1 FROM gpkg_contents").fetchall()) == 1
        return False

    def fill(self, cursor: Connection, handout: Handout, draft: Path) -> None:
        drawing = handout.release.drawing(cursor, handout)
        if drawing is None:
            raise UsageError(f"{NO_SHAPES} Or export it to a .parquet or .csv file.")
        handout.notes += drawing.notes
        write = _write_geojson if self.path.suffix.lower() == ".geojson" else _write_geopackage
        write(cursor, handout, drawing, draft)


def _check_geopackage(path: Path) -> None:
    if Path(f"{path.resolve()}-wal").exists():  # SQLite would replay it on the new file.
        raise UsageError(
            f"{path} is open in another program, such as QGIS. Close it there, or choose another "
            "path."
        )
    with private_folder():  # It refuses a temporary folder that GDAL cannot use.
        pass


def _write_geojson(cursor: Connection, handout: Handout, drawing: Drawing, path: Path) -> None:
    opening = f'{{"type": "FeatureCollection", "about": {handout.about_json()}, "features": [\n'
    kind = drawing.type.removeprefix("Multi")
    schema, batches = _features(cursor, drawing, _coordinates, drawing.implied)
    properties = ", ".join(
        f"{literal(field.name)}, "
        + (f"replace(c{i}::VARCHAR, ' ', 'T')" if pa.types.is_timestamp(field.type) else f"c{i}")
        for i, field in enumerate(schema)
    )
    query = statement("export/geojson_features", type=kind, properties=properties)
    names = [*(f"c{i}" for i in range(len(schema))), "parts"]
    with path.open("wb") as file, scratch_database() as scratch:
        file.write(opening.encode())
        for number, columns in enumerate(batches):
            scratch.register("features", pa.table(columns, names))
            append_lines(scratch, query, file, skip_bytes=int(number == 0))  # Skip a comma.
        file.write(b"]}\n")


def write_geoparquet(cursor: Connection, handout: Handout, drawing: Drawing, path: Path) -> None:
    from pyarrow import parquet

    schema, batches = _features(cursor, drawing, _wkb, ())
    name = _unused("geometry", schema)
    column: dict[str, Any] = {"encoding": "WKB", "geometry_types": [drawing.type]}
    if not handout.lonlat:
        column["crs"] = None  # It is unknown. A missing key would mean longitude and latitude.
    geo = {"version": "1.1.0", "primary_column": name, "columns": {name: column}}
    metadata = {"about": handout.about_json(), "geo": json.dumps(geo)}
    schema = schema.append(pa.field(name, pa.binary())).with_metadata(metadata)
    # The dictionary has room for a batch's vertices, so a polygon is stored once for many rows.
    options = {"compression": "zstd", "dictionary_pagesize_limit": VERTICES_AT_ONCE * 16}
    with path.open("wb") as file, parquet.ParquetWriter(file, schema, **options) as writer:
        for columns in batches:
            writer.write_batch(pa.record_batch(columns, schema=schema))


def _write_geopackage(cursor: Connection, handout: Handout, drawing: Drawing, path: Path) -> None:
    import pyogrio

    about = handout.about_json()
    schema, batches = _features(cursor, drawing, _wkb, drawing.implied)
    name = _unused("geom", schema)
    for place, field in enumerate(schema):
        if pa.types.is_timestamp(field.type):  # GeoPackage asks for a Z. The digits stay.
            schema = schema.set(place, field.with_type(pa.timestamp("us", "UTC")))
            handout.notes += (_MARKED_UTC,)
    schema = schema.append(pa.field(name, pa.binary()))
    failures: list[BaseException] = []

    def rows() -> Iterator[pa.RecordBatch]:
        try:
            yield from (pa.record_batch(columns, schema=schema) for columns in batches)
        except (Exception, KeyboardInterrupt) as failure:  # GDAL would hide what it was.
            failures.append(failure)

    with _GDAL_SETTINGS, private_folder() as folder, warnings.catch_warnings():
        draft = folder / "layer.gpkg"
        warnings.filterwarnings("ignore", "'crs' was not provided")
        # GDAL would stamp the file with the clock, and index it in a race with a second thread.
        settings = {
            "OGR_CURRENT_DATE": f"{handout.release.about['created_at']:%Y-%m-%dT%H:%M:%S}.000Z",
            "OGR_GPKG_ALLOW_THREADED_RTREE": "NO",
        }
        before = {key: pyogrio.get_gdal_config_option(key) for key in settings}
        pyogrio.set_gdal_config_options(settings)
        try:
            pyogrio.write_arrow(
                pa.RecordBatchReader.from_batches(schema, rows()),
                draft,
                layer=handout.table.name,
                driver="GPKG",
                geometry_name=name,
                geometry_type=drawing.type,
                crs="EPSG:4326" if handout.lonlat else None,
                layer_metadata={"about": about, "DESCRIPTION": handout.table.comment},
                dataset_options={"VERSION": "1.2"},  # Older GDALs warn of newer versions.
                layer_options={"FID": _unused("fid", schema), "GEOMETRY_NAME": name},
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OSError(str(error)) from None
        finally:
            pyogrio.set_gdal_config_options(before)
        if failures:
            raise failures[0]
        shutil.copyfile(draft, path)


def _features(
    cursor: Connection,
    drawing: Drawing,
    encode: Callable[[Shapes, str], pa.Array],
    without: tuple[str, ...],
) -> tuple[pa.Schema, Iterator[list[pa.Array]]]:
    """Return the fields, and batches of their columns with the encoded geometry after them."""
    reader = cursor.sql(drawing.query).to_arrow_reader(drawing.rows_at_once)
    schema = pa.schema([field for field in reader.schema if field.name not in without])

    def batches() -> Iterator[list[pa.Array]]:
        for rows in reader:
            shapes, places = drawing.draw(rows)
            encoded = encode(shapes, drawing.type)
            padded = pa.concat_arrays([pa.nulls(1, encoded.type), encoded])  # -1 means no shape.
            yield [*rows.select(schema.names).columns, padded.take(arrow_array(places + 1))]

    return schema, batches()


def _wkb(shapes: Shapes, kind: str) -> pa.Array:
    if kind.startswith("Multi"):  # A layer has one type, so single shapes are wrapped.
        single = shapely.get_type_id(shapes) < shapely.GeometryType.MULTIPOINT
        join = shapely.multipolygons if kind == "MultiPolygon" else shapely.multilinestrings
        if single.any():
            shapes[single] = join(shapes[single, None])
    return pa.array(shapely.to_wkb(shapes, byte_order=1), pa.binary())


def _coordinates(shapes: Shapes, kind: str) -> pa.Array:
    """Give each shape's parts as nested lists, which DuckDB prints far faster than GEOS does."""
    depth = 3 if kind.endswith("Polygon") else 2
    points, sizes = shapely.get_coordinates(shapes), shapely.get_num_coordinates(shapes)
    offsets = [np.append(0, sizes.cumsum())]
    if kind.startswith("Multi") or shapely.get_num_interior_rings(shapes).any():
        offsets = list(shapely.to_ragged_array(shapes)[2]) if len(shapes) else offsets
    offsets += [np.arange(len(shapes) + 1)] * (depth - len(offsets))
    nested = arrow_array(points.ravel())
    for starts in (np.arange(0, points.size + 1, 2), *offsets):
        nested = pa.ListArray.from_arrays(arrow_array(starts.astype(np.int32)), nested)
    return nested


def _unused(name: str, schema: pa.Schema) -> str:
    """Name a column that the format needs, so that it does not clash with one of the user's."""
    while name in map(str.lower, schema.names):
        name += "_"
    return name
