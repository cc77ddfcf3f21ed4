"""Point geometry into two columns of coordinates."""

from collections.abc import Iterable
from typing import Any

from dpsql.errors import FileError


def coordinate_names(columns: Iterable[str], *, lonlat: bool, fix: str) -> tuple[str, str]:
    """The two new columns' names. `fix` says what to do if the data has such a column already."""
    names = ("lon", "lat") if lonlat else ("x", "y")
    if taken := [column for column in columns if column.lower() in names]:
        raise FileError(
            f"The points would become the columns {names[0]} and {names[1]}, "
            f"but the data already has {' and '.join(taken)}. {fix}"
        )
    return names


def not_a_point(place: str, kind: object) -> FileError:
    return FileError(
        f"{place} holds a {kind}, but only points can be loaded. Replace each shape by one point, "
        "such as its centroid. Polygons to count in go to `dpsql aggregate --regions`."
    )


def wkb_coordinates(geometries: Any, source: str) -> tuple[Any, Any]:
    """The x and y of an array of WKB points; NaN where one is missing or empty."""
    import shapely

    try:
        shapes = shapely.from_wkb(geometries)
    except (shapely.errors.ShapelyError, TypeError) as error:
        raise FileError(f"{source} holds damaged geometry ({error}). Write it again.") from error
    others = (shapely.get_type_id(shapes) > shapely.GeometryType.POINT) & ~shapely.is_empty(shapes)
    if others.any():
        row = others.argmax()
        raise not_a_point(f"Row {row + 1} of {source}", shapes[row].geom_type)
    x, y, *_ = shapely.bounds(shapes).T
    return x, y
