"""What a point release tells its users, from public and noisy values."""

from collections.abc import Iterator

from dpsql.arrays import Floats
from dpsql.inference.activity import NO_PERSON, Scaling
from dpsql.places.box import Box
from dpsql.points import tuning
from dpsql.points.options import Options
from dpsql.releases.notes import ReleaseWarning, WarningKind

NO_BOUNDS = ReleaseWarning(
    WarningKind.NO_BOUNDS,
    "there were too few points to find bounds privately, so this covers the whole globe or plane, "
    "in little detail. Next time, give --bounds from public knowledge.",
)
_BY_REGION = "Rows over the cap went to the regions where {} over the cap were measured to be."
_ONE_SCALE = "Too few {} are over the cap to tell where they are, so all cells grew alike."
# These are 95% confidence half-widths, in noise scales, for the sum of one or two Laplace draws.
_MARGINS = {1: 3.0, 2: 4.12}


def left_out_note(rows: float, scales: Floats, capped: bool) -> str:
    """`scales` are those of the one or two readings that `rows` is the sum of."""
    margin = _MARGINS[len(scales)] * scales[0]
    return (
        f"{'At least' if capped else 'About'} {rows:,.0f} rows (a noisy count, give or take "
        f"{margin:,.0f}) were left out for missing, unreadable or out-of-bounds coordinates."
    )


def left_out_warnings(
    rows: float, scale: float, released: float, box: Box, lonlat: bool
) -> Iterator[ReleaseWarning]:
    if rows <= max(released, tuning.CERTAIN * scale):
        return
    if lonlat:
        swapped = Box(box.ymin, box.xmin, box.ymax, box.xmax).flag()
        cause = (
            "Longitude and latitude may be swapped, in --x and --y or in the bounds, which take "
            f"longitude first (swapped: {swapped}); or the coordinates are not in degrees."
        )
    else:
        cause = "The bounds may be in other units than the data, or --x and --y may be swapped."
    text = f"most rows were left out. {cause} --dry-run shows which, at no cost."
    yield ReleaseWarning(WarningKind.ROWS_LEFT_OUT, text)


def scaling_note(scaling: Scaling, cap: int, options: Options) -> str:
    return (
        f"Counts estimate all rows. Each {options.one_person} counted for {cap:,} at most, and the "
        f"rows over that were added back: {scaling.scale - 1:.0%} more (probably "
        f"{scaling.scale_low - 1:.0%} to {scaling.scale_high - 1:.0%}). Up to "
        f"{scaling.unseen_people:,} {options.people} with {scaling.unseen_rows:,} rows or more "
        "could go unseen, and places that they dominate read far too low."
    )


def explanations(box: Box, cap: int | None, by_region: bool, people: str) -> Iterator[str]:
    flags = box.flag()
    if cap:
        yield from (NO_PERSON, (_BY_REGION if by_region else _ONE_SCALE).format(people))
        flags = f"--max-points {cap} {flags}"
    yield f"To compare a later release with this one, pass: {flags}"
