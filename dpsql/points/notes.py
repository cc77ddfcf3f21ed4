"""What a point release tells its users, from public and noisy values."""

from dpsql.points.box import Box
from dpsql.points.estimate.people import Scaling
from dpsql.releases.store import WARNING

NO_BOUNDS = (
    f"{WARNING}there were too few points to find bounds privately, so this covers the whole globe "
    "or plane, in little detail. Next time, give --bounds from public knowledge."
)
ONE_ROW_EACH = (
    f"{WARNING}nearly every person seems to have one row. If --person names a row's own id, this "
    "hides rows and not people."
)
_BELIEVED = 5  # noise scales


def left_out_notes(
    rows: float, scale: float, released: float, box: Box, lonlat: bool, capped: bool
) -> tuple[str, ...]:
    note = (
        f"{'At least' if capped else 'About'} {rows:,.0f} rows (a noisy count, give or take "
        f"{3 * scale:,.0f}) were left out for missing, unreadable or out-of-bounds coordinates."
    )
    if rows <= max(released, _BELIEVED * scale):
        return (note,)
    if lonlat:
        swapped = Box(box.ymin, box.xmin, box.ymax, box.xmax).flag()
        cause = (
            "Longitude and latitude may be swapped, in --x and --y or in the bounds, which take "
            f"longitude first (swapped: {swapped}); or the coordinates are not in degrees."
        )
    else:
        cause = "The bounds may be in other units than the data, or --x and --y may be swapped."
    return note, f"{WARNING}most rows were left out. {cause} --dry-run shows which, at no cost."


def setting_notes(box: Box, max_points: int | None, scaling: Scaling | None) -> tuple[str, ...]:
    if scaling is None:
        return (
            "A person with several rows is not hidden as a whole.",
            f"To compare a later release with this one, pass: {box.flag()}",
        )
    return (
        f"Counts estimate all rows that have a person. Each person counted for {max_points:,} at "
        f"most, and counts were then scaled by {scaling.scale:.3g} (probably "
        f"{scaling.scale_low:.3g} to {scaling.scale_high:.3g}). Places where the busiest people "
        "go may read low.",
        "Rows with no person are dropped, and those that share a placeholder, such as 0, count as "
        "one person. --dry-run warns of both.",
        f"To compare a later release with this one, pass: --max-points {max_points} {box.flag()}",
    )
