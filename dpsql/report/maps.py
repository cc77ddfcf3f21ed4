"""Shapes for the page's maps: in true proportion, simplified, and as whole numbers."""

import math
from typing import Any

import numpy as np
import shapely

from dpsql.errors import UsageError
from dpsql.places.areas import Shapes, shifted
from dpsql.places.box import EARTH_RADIUS_KM, Box

_SIDE = 1_000_000  # A map's longer side has this many units. More would need more digits.
_FLATTEST = 50  # A view that is more elongated than this is stretched, so that it can be seen.
_OUTLINE_POINTS = 50_000  # An outline is simplified to this many vertices, which take under 1 MB.


def frame(view: Box, lonlat: bool) -> dict[str, Any]:
    """Start a map of this view, with its size in the page's units and the length of one unit."""
    narrowing = math.cos(math.radians((view.ymin + view.ymax) / 2)) if lonlat else 1
    sides = np.array([(view.xmax - view.xmin) * narrowing, view.ymax - view.ymin])
    shape = sides / sides.max()
    stretched = bool(shape.min() < 1 / _FLATTEST)
    km = math.radians(sides.max()) * EARTH_RADIUS_KM / _SIDE
    return {
        "view": view,
        "size": np.rint(_SIDE * np.maximum(shape, 1 / _FLATTEST)).tolist(),
        "km": km if lonlat and not stretched else None,
        "lonlat": lonlat,
        "stretched": stretched,
        "simplified": False,
        "outline": [],
    }


def position(longitude: float, latitude: float, digits: int) -> str:
    """Write a place on the globe as readers know it, with its latitude first."""
    east = (longitude + 180) % 360 - 180
    return (
        f"{abs(latitude):.{digits}f}°{'NS'[latitude < 0]} {abs(east):.{digits}f}°{'EW'[east < 0]}"
    )


def projected(shapes: Shapes, chart: dict[str, Any]) -> Shapes:
    view = chart["view"]
    corner = np.array(view[:2])
    scale = chart["size"] / (view[2:] - corner)
    return shapely.transform(shapes, lambda points: (points - corner) * scale)


def add_zones(chart: dict[str, Any], shapes: Shapes, most_points: int) -> None:
    """Add each zone's rings, and a point inside it. A zone is never simplified away."""
    shapes = projected(shapes, chart)
    simple, chart["simplified"] = _simplified(shapes, max(most_points, 7 * len(shapes)))
    # A hole must wind against its shell to be left unpainted.
    parts, zone = shapely.get_parts(shapely.orient_polygons(simple), return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    chart["zones"] = [[] for _ in shapes]
    for owner, steps in zip(zone[part], _steps(rings), strict=True):
        chart["zones"][owner].append(steps[:-2])
    centres, owners = shapely.get_coordinates(shapely.point_on_surface(simple), return_index=True)
    places = np.zeros((len(shapes), 2), np.int64)
    places[owners] = centres
    chart["centres"] = places.tolist()


def add_outline(drawn: dict[str, Any], shapes: Shapes) -> None:
    """Add lines and the borders of polygons, as far as they lie on or near each map."""
    charts = [drawn["map"]] if "map" in drawn else drawn.get("maps")
    if not charts:
        raise UsageError("--outline is drawn over a map, and this release has none. Leave it out.")
    for chart in charts:
        # The first map gets as many points as all the others share.
        sharing = 1 if chart is charts[0] else len(charts) - 1
        _draw_outline(chart, shapes, _OUTLINE_POINTS // sharing)
    if not any(chart["outline"] for chart in charts):
        raise UsageError(
            "Nothing in --outline lies near the map. Give shapes in the release's coordinates."
        )


def _draw_outline(chart: dict[str, Any], shapes: Shapes, most_points: int) -> None:
    parts = shapely.get_parts(shapes)
    if chart["lonlat"]:
        parts = np.concatenate([parts, *(_turned(parts, turn, chart) for turn in (-360, 360))])
    parts = projected(parts, chart)
    lines = np.concatenate([shapely.get_rings(parts), parts[shapely.get_dimensions(parts) == 1]])
    near = shapely.clip_by_rect(lines, -_SIDE, -_SIDE, 2 * _SIDE, 2 * _SIDE)
    lines = shapely.get_parts(near[~shapely.is_empty(near)])
    longest = lines[np.argsort(-shapely.length(lines), kind="stable")[: most_points // 5]]
    simple, changed = _simplified(longest, most_points)
    chart["outline"] = _steps(simple)
    chart["simplified"] |= changed or len(longest) < len(lines)


def _turned(parts: Shapes, degrees: int, chart: dict[str, Any]) -> Shapes:
    """Return the shapes that fall on the map when moved by 360 degrees, as either may pass 180."""
    west, _, east, _ = shapely.bounds(parts).T + degrees
    on_map = (west < chart["view"].xmax) & (east > chart["view"].xmin)
    return shifted(parts[on_map], degrees)


def _simplified(shapes: Shapes, most_points: int) -> tuple[Shapes, bool]:
    simple, tolerance = shapes, 4
    while shapely.get_num_coordinates(simple).sum() > most_points:
        simple = shapely.simplify(simple, tolerance, preserve_topology=False)
        lost = shapely.is_empty(simple) & ~shapely.is_empty(shapes)
        simple[lost] = shapely.envelope(shapes[lost])
        tolerance *= 2
    return simple, simple is not shapes


def _steps(lines: Shapes) -> list[list[int]]:
    """Delta-encode each line as its first point and the steps between points, to save digits."""
    points = np.rint(shapely.get_coordinates(lines)).astype(np.int64)
    ends = np.cumsum(shapely.get_num_coordinates(lines))
    return [
        np.diff(line, axis=0, prepend=0).ravel().tolist() for line in np.split(points, ends)[:-1]
    ]
