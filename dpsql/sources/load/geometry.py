"""Point geometry into columns of coordinates."""

from typing import Any

from dpsql.errors import FileError
from dpsql.places.crs import to_lonlat
from dpsql.places.crs_names import planar_name
from dpsql.sources.load.files import as_file_error
from dpsql.sources.load.reading import Reading, Rows, counted


def coordinate_arrays(reading: Reading, points: Any, crs: Any) -> dict[str, Any]:
    """Turn pairs of x and y, with NaN for no point, into columns named by the CRS alone."""
    import numpy as np

    x, y = np.reshape(points, (-1, 2)).T.copy()
    if missing := int(np.isnan(x).sum()):
        text = f"Kept {counted(missing, 'feature')} with no point, with NULL coordinates."
        reading.note(text, "Some features have no point.")
    if (transform := to_lonlat(crs)) is None:
        text = "Read the points as x and y, as their CRS is not known."
        reading.note(text, text)
        return {"x": x, "y": y}
    lon, lat = (np.where(np.isfinite(axis), axis, np.nan) for axis in transform(x, y))
    if (name := planar_name(crs)) is None:
        return {"lon": lon, "lat": lat}
    text = f"Reprojected the points from {name}; crs_x and crs_y hold them as they were."
    reading.note(text, "The points were reprojected to longitude and latitude.")
    return {"lon": lon, "lat": lat, "crs_x": x, "crs_y": y}


def attribute_names(reading: Reading, names: list[str], coordinates: dict[str, Any]) -> list[str]:
    """Rename the attributes that have a coordinate column's name. The geometry always wins."""
    taken, renamed = set(map(str.lower, names)), list(names)
    for position, name in enumerate(names):
        if name.lower() in coordinates:
            while renamed[position].lower() in taken:
                renamed[position] += "_attribute"
            text = f"Renamed {name} to {renamed[position]}, as the points take its name."
            reading.note(text, "The points come from the geometry, not from the attributes.")
    return renamed


def point_rows(reading: Reading, attributes: Any, points: Any, crs: Any) -> Rows:
    """Give an Arrow table of `attributes` the coordinates of its points."""
    import pyarrow as pa

    coordinates = coordinate_arrays(reading, points, crs)
    names = attribute_names(reading, attributes.column_names, coordinates)
    arrays = [pa.array(values, pa.float64(), from_pandas=True) for values in coordinates.values()]
    return reading.registered(pa.table([*attributes.columns, *arrays], [*names, *coordinates]))


def not_a_point(place: str, kind: object) -> FileError:
    return FileError(
        f"{place} holds a {kind}, but only points can be loaded. Replace each shape by one point, "
        "such as its centroid. Polygons to count in go to --regions."
    )


def from_wkb(geometries: Any, source: str) -> Any:
    import shapely

    kinds = (shapely.errors.ShapelyError, TypeError, NotImplementedError)
    with as_file_error(f"{source} holds damaged or curved geometry", "Write it again.", *kinds):
        return shapely.from_wkb(geometries)


def point_coordinates(shapes: Any, source: str) -> Any:
    """Return x and y, or NaN for no point. GIS programs often save one point as a MultiPoint."""
    import shapely

    others = shapely.get_num_coordinates(shapes) > 1
    if others.any():
        row = others.argmax()
        raise not_a_point(f"Row {row + 1} of {source}", shapes[row].geom_type)
    return shapely.bounds(shapes)[:, :2]
