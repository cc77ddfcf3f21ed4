"""What a point release tells its users, from public and noisy values."""

from dpsql.places.box import Box
from dpsql.privacy.activity import Scaling
from dpsql.releases.store import WARNING

NO_BOUNDS = (
    f"{WARNING}there were too few points to find bounds privately, so this covers the whole globe "
    "or plane, in little detail. Next time, give --bounds from public knowledge."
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
    if scaling is None or max_points is None:
        return (
            "A person with several rows is not hidden as a whole.",
            f"To compare a later release with this one, pass: {box.flag()}",
        )
    return (
        *scaling.notes(max_points),
        f"To compare a later release with this one, pass: --max-points {max_points} {box.flag()}",
    )
