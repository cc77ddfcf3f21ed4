"""Data that is already in memory: DataFrames, Arrow tables and networkx graphs."""

import re
import sys
from typing import Any

from dpsql.errors import UsageError
from dpsql.sources.load import edges, geometry
from dpsql.sources.load.reading import Reading, Rows

_BLOB_ESCAPES = {byte: f"\\x{byte:02X}" for byte in (*range(32), *b"\"'\\", *range(127, 256))}


def read_object(reading: Reading, data: Any) -> Rows:
    if _is_instance(data, "networkx", "Graph"):
        return _graph_rows(reading, data)
    if _is_instance(data, "geopandas", "GeoDataFrame") and data.active_geometry_name in data:
        data = _points_as_columns(reading, data)
    if _is_instance(data, "pandas", "DataFrame"):
        data = _objects_as_text(_categories_as_values(data))
    elif not hasattr(data, "__arrow_c_stream__"):
        raise UsageError(
            f"Cannot load a {type(data).__name__}. "
            "Give a path, a DataFrame, an Arrow table or a networkx graph."
        )
    elif re.search("fixed_size_list<.*dictionary<", str(getattr(data, "schema", ""))):
        raise UsageError(
            "DuckDB misreads dictionary values in a list of fixed size. Cast them to plain values."
        )
    return reading.registered(data)


def _is_instance(data: object, module: str, name: str) -> bool:
    """Check without importing anything: a library that is not imported has no instances."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _graph_rows(reading: Reading, graph: Any) -> Rows:
    is_numbered = all(hasattr(node, "__index__") and abs(int(node)) < 2**63 for node in graph)
    ids = {node: int(node) if is_numbered else str(node) for node in graph}
    if len(set(ids.values())) < len(ids):
        raise UsageError(
            "Two nodes of the graph print alike, as 1 and '1' do. "
            "Relabel them, for example with networkx.convert_node_labels_to_integers."
        )
    network = edges.from_networkx(graph, ids)
    return edges.edge_rows(reading, network, "int64" if is_numbered else "string")


def _points_as_columns(reading: Reading, frame: Any) -> Any:
    points = geometry.point_coordinates(frame.geometry.to_numpy(), "the GeoDataFrame")
    coordinates = geometry.coordinate_arrays(reading, points, frame.crs)
    plain = frame.to_wkb().drop(columns=frame.active_geometry_name)
    plain.columns = geometry.attribute_names(reading, list(map(str, plain.columns)), coordinates)
    return plain.assign(**coordinates)


def _categories_as_values(frame: Any) -> Any:
    """DuckDB reads labels that are not text as floats or objects, once any value is missing."""
    plain = {}
    for name, column in frame.select_dtypes("category").items():
        labels = column.cat.categories
        if labels.dtype.kind in "iub":
            plain[name] = labels.to_series().convert_dtypes().dtype
        elif labels.dtype == object and labels.inferred_type != "string":
            plain[name] = object
    return frame.astype(dict.fromkeys(plain, object)).astype(plain) if plain else frame


def _objects_as_text(frame: Any) -> Any:
    """DuckDB types a column of Python objects from a sample, and would round the rest to fit."""
    from pandas import Series
    from pandas.api.types import infer_dtype

    objects = (name for name, column in frame.items() if column.dtype == object)
    odd = [name for name in objects if infer_dtype(frame[name]) not in ("string", "bytes")]
    if not odd:
        return frame
    frame = frame.copy(deep=False)
    for name in odd:  # `Series.map` would infer a type from the rows.
        frame[name] = Series(map(_as_duckdb_spells, frame[name]), frame.index, object)
    return frame.astype(dict.fromkeys(odd, "string"))


def _as_duckdb_spells(value: object) -> object:
    """Spell bytes and booleans as their columns would be, so other objects do not respell them."""
    if isinstance(value, bytes):
        return value.decode("latin-1").translate(_BLOB_ESCAPES)
    is_boolean = isinstance(value, bool) or _is_instance(value, "numpy", "bool_")
    return str(value).lower() if is_boolean else value
