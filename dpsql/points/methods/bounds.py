"""Finding bounds privately: zoom in on each axis until the points fill the view."""

from fractions import Fraction

from dpsql.points.box import LONGITUDES, PLANE, Box, rounded_out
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
_GLOBE = Box(-180.0, -90.0, 180.0, 90.0)


def find_bounds(
    raw: RawPoints, total: Reading, lonlat: bool, margin: float
) -> tuple[Box, Box | None]:
    """Bounds `margin` times as wide as a core that holds most points, and that core within them.

    The core is given in the bounds' unit square. Too few points give no core, and all the map.
    """
    points = max(float(total.values[0]), 1)
    epsilon = min(Fraction(_WANTED_SIGNAL, round(points)), raw.meter.remaining * _LARGEST_SHARE)
    limits = _GLOBE if lonlat else PLANE
    if epsilon * points < _LEAST_SIGNAL:
        return limits, None
    if lonlat:
        longitudes = axis_histogram(raw, "x", LONGITUDES.axes[0], epsilon)
        turn, crowd = extent.turn_of_the_globe(longitudes)
        limits = Box.from_axes(turn, _GLOBE.axes[1])
        raw = raw.within(limits)
        if extent.width(crowd) < _FILLED * extent.width(LONGITUDES.axes[0]):
            crowd = _zoom(raw, "x", crowd, epsilon)
        crowds = [crowd, _zoom(raw, "y", limits.axes[1], epsilon)]
    else:
        crowds = [_zoom(raw, axis, _whole_view(raw, axis, epsilon), epsilon) for axis in "xy"]
    cores = extent.padded_towards_square(crowds)
    x, y = (
        extent.clipped(rounded_out(extent.widened(core, margin), 2), axis)
        for core, axis in zip(cores, limits.axes, strict=True)
    )
    return Box.from_axes(x, y), Box.from_axes(_in_unit(cores[0], x), _in_unit(cores[1], y))


def _whole_view(raw: RawPoints, axis: str, epsilon: Fraction) -> Interval:
    return extent.whole_view(axis_histogram(raw, axis, extent.MAGNITUDES, epsilon, magnitudes=True))


def _zoom(raw: RawPoints, axis: str, view: Interval, epsilon: Fraction) -> Interval:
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
