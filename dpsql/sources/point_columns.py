"""A row's place is in two columns, or in one of geometry or of text such as POINT (1 2)."""

import re

from dpsql.places.crs_names import planar_name
from dpsql.sources.columns import Pair, choose_axes, find_column, point_pairs, words
from dpsql.sources.inputs import Input, Role, is_location
from dpsql.sources.source import Source

_NAMES = {"geom", "geometry", "wkt", "point", "shape", "georeference"}
_PORTAL_NAMES = ("the_geom", "georeference")  # Socrata's columns are always in degrees.


def choose_place(
    source: Source,
    columns: list[str],
    x: str | None,
    y: str | None,
    flags: Pair,
    planar: bool = False,
) -> tuple[Input, Input, bool]:
    """Return x and y, and whether names or types say that they are longitude and latitude."""
    column = _point_column(source, columns, x, y, flags)
    if column is None:
        x, y, named = choose_axes(columns, x, y, flags, planar)
        return Input(x, Role.NUMBER), Input(y, Role.NUMBER), named
    axes = Input(column, Role.NUMBER, "x"), Input(column, Role.NUMBER, "y")
    return *axes, _has_degrees(column, source.types[column])


def _point_column(
    source: Source, columns: list[str], x: str | None, y: str | None, flags: Pair
) -> str | None:
    shapes = [column for column in columns if source.types[column].startswith("GEOMETRY")]
    texts = [column for column in columns if source.types[column] == "VARCHAR"]
    if x is not None and x == y:
        column = find_column(columns, x, flags[0])
        return column if column in shapes + texts else None
    if x is not None or y is not None or point_pairs(columns):
        return None
    named = [text for text in texts if is_location(text) or _NAMES.intersection(words(text)[-1:])]
    found = shapes or named
    return found[0] if len(found) == 1 else None


def _has_degrees(column: str, kind: str) -> bool:
    if declared := re.fullmatch(r"GEOMETRY\('(.+)'\)", kind, re.DOTALL):
        return planar_name(declared[1].replace("''", "'")) is None
    return kind == "VARCHAR" and (is_location(column) or column.lower() in _PORTAL_NAMES)
