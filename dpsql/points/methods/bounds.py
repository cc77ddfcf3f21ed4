"""Finding bounds privately: zoom in on each axis until the points fill the view."""

from fractions import Fraction

from dpsql.errors import DpsqlError
from dpsql.points.box import GLOBE, PLANE, Box
from dpsql.points.estimate import extent
from dpsql.points.estimate.extent import Interval
from dpsql.points.measure.axes import axis_histogram
from dpsql.points.measure.raw import RawPoints
from dpsql.readings import Reading

# A histogram's epsilon times the number of points. The first keeps a bin's noise near 1% of all
# points; under the second, noise can pass for a cluster.
_WANTED_SIGNAL, _LEAST_SIGNAL = 120, 40
_LARGEST_SHARE = Fraction(1, 24)
_MOST_ZOOMS = 7  # each narrows the view up to 32 times; with the shares above, ε/3 always remains
_FILLED = 1 / 8  # of the view
_EAST_OF_THE_GLOBE = 200  # a crowd reaching this far shows that longitudes run from 0 to 360


def find_bounds(raw: RawPoints, total: Reading, lonlat: bool, margin: float) -> tuple[Box, Box]:
    """Bounds `margin` times as wide as a core that holds most points, and that core within them.

    The core is given in the bounds' unit square.
    """
    points = max(float(total.values[0]), 1)
    epsilon = min(Fraction(_WANTED_SIGNAL, round(points)), raw.meter.remaining * _LARGEST_SHARE)
    if epsilon * points < _LEAST_SIGNAL:
        raise DpsqlError(
            "There are too few usable points to find bounds privately at this epsilon. Give "
            "--bounds=XMIN,YMIN,XMAX,YMAX from public knowledge, such as a city's limits, and "
            "check --x, --y and --coordinates."
        )
    views = raw.box.axes if lonlat else (None, None)
    crowds = [_zoom(raw, axis, view, epsilon) for axis, view in zip("xy", views, strict=True)]
    cores = extent.padded_towards_square(crowds)
    limits = GLOBE if lonlat else PLANE
    if lonlat and (crowds[0][1] > _EAST_OF_THE_GLOBE or sum(crowds[0]) / 2 > GLOBE.xmax):
        limits = GLOBE._replace(xmin=0.0, xmax=360.0)
    x, y = (
        extent.clipped(extent.rounded_out(extent.widened(core, margin)), axis)
        for core, axis in zip(cores, limits.axes, strict=True)
    )
    return Box.from_axes(x, y), Box.from_axes(_in_unit(cores[0], x), _in_unit(cores[1], y))


def _zoom(raw: RawPoints, axis: str, view: Interval | None, epsilon: Fraction) -> Interval:
    if view is None:
        sizes = axis_histogram(raw, axis, extent.MAGNITUDES, epsilon, magnitudes=True)
        view = extent.whole_view(sizes)
    for _ in range(_MOST_ZOOMS):
        view = extent.widened(view, 2)
        counts = axis_histogram(raw, axis, view, epsilon)
        core = extent.widened(extent.core_interval(counts, view), 1)
        if extent.width(core) >= _FILLED * extent.width(view):
            break
        view = core
    return core


def _in_unit(core: Interval, bounds: Interval) -> Interval:
    low, high = ((end - bounds[0]) / extent.width(bounds) for end in extent.clipped(core, bounds))
    return low, high
