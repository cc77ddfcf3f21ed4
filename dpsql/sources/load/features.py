"""The reader of GeoJSON points."""

from decimal import Decimal
from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.errors import FileError
from dpsql.sources.load.column_types import exact_type, respell_whole_numbers
from dpsql.sources.load.geojson import Feature, as_text, read_features
from dpsql.sources.load.geometry import coordinate_names, not_a_point
from dpsql.sources.load.header import column_names
from dpsql.sources.load.layout import MAX_COLUMNS
from dpsql.sources.load.rows import REGISTERED, STAGED, Rows, counted


def read_geojson(connection: Connection, path: Path) -> Rows:
    import pyarrow as pa

    features, crs = read_features(path, parse_float=Decimal)  # A float would round a long id.
    keys = list(dict.fromkeys(key for feature in features for key in feature.properties))
    if len(keys) > MAX_COLUMNS:
        raise FileError(f"{path.name} has over {MAX_COLUMNS:,} properties. Leave some out.")
    names = column_names(keys)
    x, y = coordinate_names(names, lonlat=crs is None, fix="Rename or remove those properties.")
    points = [_point(path, number, feature) for number, feature in enumerate(features, 1)]
    columns = {
        f"c{position}": pa.array([as_text(f.properties.get(key)) for f in features], pa.string())
        for position, key in enumerate(keys)
    }
    for axis, name in enumerate((x, y)):
        columns[name] = pa.array([point and point[axis] for point in points], pa.float64())
    connection.register(REGISTERED, pa.table(columns))
    connection.execute(f"CREATE OR REPLACE TEMPORARY TABLE {STAGED} AS FROM {REGISTERED}")
    for position in range(len(keys)):
        respell_whole_numbers(connection, f"c{position}")
    selected = [
        f"c{position}::{exact_type(connection, f'c{position}')} AS {identifier(name)}"
        for position, name in enumerate(names)
    ]
    notes = [f"Read the points as x and y, as the file's CRS is {crs}."] if crs else []
    if missing := points.count(None):
        notes.append(f"Kept {counted(missing, 'feature')} with no point, with NULL coordinates.")
    query = f"SELECT {', '.join([*selected, x, y])} FROM {STAGED}"
    return Rows(query, tuple(notes), typed_text=True)


def _point(path: Path, number: int, feature: Feature) -> tuple[float, float] | None:
    match feature.geometry:
        case None | {"coordinates": [] | None | [None, None]}:
            return None
        case {"type": "Point", "coordinates": [x, y, *_]} if {type(x), type(y)} <= {int, Decimal}:
            return float(Decimal(x)), float(Decimal(y))
        case {"type": kind} if kind != "Point":
            raise not_a_point(f"Feature {number} of {path.name}", kind)
    raise FileError(
        f"{path.name}, feature {number}: its geometry is not a Point with two numbers. "
        'Write it as {"type": "Point", "coordinates": [13.4, 52.5]}, or as null.'
    )
