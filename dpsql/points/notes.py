"""What a point release tells its users, from public and noisy values."""

from dpsql.points.box import Box
from dpsql.readings import Reading

_BELIEVED = 5  # noise scales


def left_out_notes(left_out: Reading, released: float, box: Box, lonlat: bool) -> tuple[str, ...]:
    rows, scale = max(float(left_out.values[0]), 0), float(left_out.scales[0])
    note = (
        f"About {rows:,.0f} rows (a noisy count, give or take {3 * scale:,.0f}) were left out for "
        "missing, unreadable or out-of-bounds coordinates."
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
    return note, f"Most rows were left out. {cause} --dry-run shows which, at no cost."


def setting_notes(box: Box, max_points: int | None) -> tuple[str, ...]:
    if max_points is None:
        return (
            "A person with several rows is not hidden as a whole.",
            f"To compare a later release with this one, pass: {box.flag()}",
        )
    return (
        f"Rows over the cap of {max_points:,} per person, and rows with no person, are dropped: "
        "counts are counts of kept rows.",
        f"To compare a later release with this one, pass: --max-points {max_points} {box.flag()}",
    )
