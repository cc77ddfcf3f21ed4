"""Refusing, before the charge, rows whose coordinates are evidently in another system.

Like any file error, this can only refuse a release: it never changes how a row is read, and its
messages hold no figure or value.
"""

from collections.abc import Callable

from dpsql.arrays import Bools, Floats
from dpsql.db.sql_types import is_numeric
from dpsql.db.statements import statement
from dpsql.errors import FileError
from dpsql.places.crs_names import planar_name
from dpsql.publish.request import FEW_ROWS
from dpsql.sources.inputs import Inputs
from dpsql.sources.local import LocalSource
from dpsql.sources.source import Source

# So many rows are looked at first. More would catch more mixed files, and slow every release.
ROWS_SAMPLED = 2000
# A few wild coordinates are bad rows, which a release leaves out. If they are more than `FEW_ROWS`
# and more than this share, they are taken for a part of the source that is in another system.
_STRAY_SHARE = 0.01


def check_units(source: Source, axes: Inputs, crs: str | None, or_else: str = "") -> None:
    """Refuse numbers too large for degrees or, if `crs` is projected, ones that look like them."""
    projected = planar_name(crs) is not None
    # Rows that must be copied or parsed are all read only if the first ones cast doubt.
    cheap = isinstance(source, LocalSource) and not source.unshared
    cheap = cheap and all(is_numeric(source.types[each.column]) for each in axes.values())
    for first in [None] if cheap else [ROWS_SAMPLED, None]:
        with source.reading(axes, copied=True).local_snapshot(first) as snapshot:
            query = statement("places/in_degrees", points=_points(snapshot.rows, axes))
            found = snapshot.fetch_figures(query)
        points = found["points"]
        strays = found["in_degrees"] if projected else points - found["in_degrees"]
        most = 2 * strays > points
        if not most and strays <= max(FEW_ROWS, _STRAY_SHARE * points):
            return
    columns = _named(axes)
    if not most:
        raise FileError(
            f"Some coordinates in {columns} look like longitude and latitude, and many do not. "
            "Convert them to one system, or release each part from a view, with its own --crs."
        )
    if projected:
        raise FileError(
            f"The coordinates in {columns} look like longitude and latitude, but --crs names a "
            "projected system. Give --crs EPSG:4326."
        )
    raise FileError(
        f"The coordinates in {columns} are not longitude and latitude. Name their system with "
        f"--crs, such as --crs EPSG:32610 for UTM zone 10N{or_else}."
    )


def check_some_row_is_near(
    source: Source, axes: Inputs, is_near: Callable[[Floats, Floats], Bools], area: str
) -> None:
    """Refuse rows that are all far from the public `area`. The search ends at the first near it."""
    for first in (ROWS_SAMPLED, None):
        has_points = False
        with source.reading(axes, copied=True).local_snapshot(first) as snapshot:
            for batch in snapshot.batches(_points(snapshot.rows, axes)):
                if is_near(batch["x"], batch["y"]).any():
                    return
                has_points = True
    if has_points:
        raise FileError(
            f"No point in {_named(axes)} lies near {area}, so they seem to be in another system. "
            "Name the rows' system with --crs, and check that --x and --y are not swapped."
        )


def _points(rows: str, axes: Inputs) -> str:
    x, y = axes
    return f"SELECT {x} AS x, {y} AS y FROM {rows} WHERE isfinite({x}) AND isfinite({y})"


def _named(axes: Inputs) -> str:
    return " and ".join(dict.fromkeys(repr(each.column) for each in axes.values()))
