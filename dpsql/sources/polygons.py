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
from dpsql.sources.load.geojson import Feature, as_text, read_features


@dataclass(frozen=True, kw_only=True)
class Polygons(Keys):
    shapes: NDArray[np.object_]  # valid, and perhaps empty
    key: str = "region"  # the property that names them
    crs: str | None = None  # if it is declared, and is not longitude and latitude


def read_polygons(path: Path, key: str | None) -> Polygons:
    """In the file's order. Features that share a key are joined."""
    features, crs = read_features(path)
    key, labels = _keys(path, features, key) if key else ("region", list(range(len(features))))
    shapes: dict[str | int, list[Any]] = defaultdict(list)
    for number, (label, feature) in enumerate(zip(labels, features, strict=True), 1):
        shapes[label].append(_polygon(path, number, feature))
    polygons = np.array(
        [parts[0] if len(parts) == 1 else shapely.union_all(parts) for parts in shapes.values()]
    )
    return Polygons(pa.array(list(shapes)), path, shapes=polygons, key=key, crs=crs)


def _keys(path: Path, features: list[Feature], key: str) -> tuple[str, list[Any]]:
    """The property's name as the file spells it, and each feature's value of it."""
    names = list(dict.fromkeys(name for each in features for name in each.properties if name))
    if not names:
        raise FileError(f"{path.name} has no features with properties. Give each polygon a name.")
    key = find_column(names, key, "--key")
    values: list[Any] = [feature.properties.get(key) for feature in features]
    if None in values:
        raise FileError(
            f"{path.name}, feature {values.index(None) + 1}: it has no value for {key!r}. "
            f"Fill it in, or give --key another of: {', '.join(names)}."
        )
    if all(type(value) is int and abs(value) < 2**63 for value in values):
        return key, values
    return key, [as_text(value) for value in values]


def _polygon(path: Path, number: int, feature: Feature) -> Any:
    """The feature's area as a valid shape; empty if it has no geometry."""
    if feature.geometry is None:
        return shapely.Polygon()
    try:
        shape = shapely.geometry.shape(feature.geometry)
    except (shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError) as bad:
        raise FileError(
            f"{path.name}, feature {number}: its geometry is malformed ({bad}). Mend or remove it."
        ) from bad
    if shapely.get_dimensions(shape) < 2 and not shape.is_empty:
        raise FileError(
            f"{path.name}, feature {number}: a {shape.geom_type} has no area. "
            "Keep only polygons in the file."
        )
    if not shape.is_valid:
        shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    # A collection's polygons may overlap, and its lines and points hold nothing.
    return shape.buffer(0) if shape.geom_type == "GeometryCollection" else shape
