"""What the script of a report on counts draws: keys, figures, a map, and a list of pictures."""

import math
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import shapely

from dpsql.counts.report.keys import Key, Role
from dpsql.counts.report.marginals import Axis, Marginals, axes_of
from dpsql.counts.report.measures import Measure, counted_unit
from dpsql.counts.report.published import Published
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.places.box import Box
from dpsql.privacy.periods import period_number
from dpsql.report import maps
from dpsql.report.figures import Figure, kept_whole

_MOST_BORDER_POINTS = 150_000  # More would make the map slow to move.
_MOST_FLOWS = 300  # More lines would hide each other.
_MOST_UNRELIABLE_FLOWS = 30  # More would bury the others in noise.
_EPOCH = datetime(1970, 1, 1)


def pictures(
    cursor: Connection, published: Published, measures: list[Measure], detail: float
) -> dict[str, Any]:
    """Collect what the script needs, at this share of its full `detail`."""
    axes = axes_of(cursor, published, detail)
    drawn: dict[str, Any] = {
        "unit": counted_unit(published.release),
        "isSeries": "series" in published.release.about["parameters"],
        "keys": [_described(key, axis) for key, axis in axes.items()],
        "measures": [
            {
                "column": each.column,
                "columns": each.columns,
                "label": each.label,
                "adds": each.adds,
                "isCount": each.is_count,
            }
            for each in measures
        ],
        "marginals": Marginals(cursor, published, axes, measures).all(detail),
        "figures": _figures(published),
        "mostFlows": _MOST_FLOWS,
        "mostUnreliableFlows": _MOST_UNRELIABLE_FLOWS,
    }
    if zone := published.key(Role.ZONE):
        regions = (
            f"{published.release.schema}.regions r JOIN {axes[zone].query} z ON z.value = r.region"
        )
        most_points = math.ceil(detail * _MOST_BORDER_POINTS)
        drawn["map"] = _map(cursor, regions, published.release.lonlat, most_points)
        for key, described in zip(axes, drawn["keys"], strict=True):
            if key.role is Role.LARGER_ZONE:
                described["ofZones"] = _larger_zone_codes(cursor, regions, key, axes[key])
    return drawn


def _figures(published: Published) -> list[Figure]:
    """Give each key a picture. Maps come first, and then times."""
    figures = []
    for index, key in enumerate(published.keys):
        kind = "zones" if key.role is Role.ZONE else "trend" if key.is_time else "ranking"
        name = "zones" if key.role is Role.ZONE else f"chart{index}"
        figures.append({"id": name, "type": kind, "key": index})
    if published.key(Role.DESTINATION):
        figures.append({"id": "flows", "type": "flows"})
    order = ["flows", "zones", "trend", "ranking"]
    return sorted(figures, key=lambda figure: order.index(str(figure["type"])))


def _described(key: Key, axis: Axis) -> dict[str, Any]:
    labels = key.labels(axis.values)
    described = {
        "column": key.column,
        "name": key.name,
        "role": key.role,
        "all": key.all_values,
        "isTime": key.is_time,
        "size": axis.size,
        "labels": labels,
    }
    if key.role is not Role.PERIOD:
        values = list(map(kept_whole, axis.values))
        return described | {"values": None if values == labels else values}
    return described | {
        "values": [(start - _EPOCH) // timedelta(seconds=1) for start in axis.values],
        "places": [period_number(key.unit, start) for start in axis.values],
        "parts": [code for code, start in enumerate(axis.values) if start in key.parts],
    }


def _map(cursor: Connection, regions: str, lonlat: bool, most_points: int) -> dict[str, Any]:
    outlines = cursor.execute(f"SELECT r.geometry FROM {regions} ORDER BY z.code").fetchnumpy()
    shapes = shapely.from_wkt(outlines["geometry"])
    has_area = not shapely.is_empty(shapes).all()
    view = Box(*np.asarray(shapely.total_bounds(shapes)).tolist()) if has_area else Box(0, 0, 1, 1)
    chart = maps.frame(view, lonlat)
    maps.add_zones(chart, shapes, most_points)
    return chart


def _larger_zone_codes(cursor: Connection, regions: str, key: Key, axis: Axis) -> list[int | None]:
    query = (
        f"SELECT l.code FROM {regions} LEFT JOIN {axis.query} l "
        f"ON l.value = r.{identifier(key.column)} ORDER BY z.code"
    )
    return [code for (code,) in cursor.execute(query).fetchall()]
