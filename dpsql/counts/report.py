"""What a report on counts shows."""

from typing import Any

import numpy as np
import shapely
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement
from dpsql.releases.release import Release
from dpsql.report.forecast import Rerun
from dpsql.report.pictures import data_url, new_figure

_ACCENT = "#2457a6"
_TIMES = ("period", "weekday", "hour_of_day")
_LARGEST = 12  # counts that the page lists


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    parameters, schema = release.about["parameters"], release.schema
    keys = parameters["keys"]
    with catalog.own_cursor(release.connection) as cursor:
        (total,) = catalog.records(cursor, f"FROM {schema}.totals LIMIT 1")
        pictures = [_map(cursor, release)] if "regions" in release.tables else []
        for key in keys:
            if key in _TIMES and key not in parameters["listed"]:
                pictures.append(_series(cursor, schema, key))
        largest = f"FROM {schema}.counts ORDER BY count DESC, {', '.join(map(identifier, keys))}"
        return {
            "total": total,
            "keys": keys,
            "empty": total["count"] < 1,
            "pictures": pictures,
            "largest": catalog.records(cursor, f"{largest} LIMIT {_LARGEST}"),
            "errors": catalog.records(cursor, statement("counts/margins_by_size", schema=schema)),
        }


def _map(cursor: Connection, release: Release) -> tuple[str, str]:
    found = cursor.execute(statement("counts/region_totals", schema=release.schema)).fetchnumpy()
    parts, region = shapely.get_parts(shapely.from_wkt(found["geometry"]), return_index=True)
    outlines = shapely.get_exterior_ring(parts)
    order = np.argsort(-shapely.area(shapely.polygons(outlines)))  # enclaves are drawn last
    counts = np.maximum(found["count"][region][order], 1)
    rings = [shapely.get_coordinates(ring) for ring in outlines[order]]
    scale = LogNorm(1, max(counts.max(), 10))
    figure, axes = new_figure()
    zones = PolyCollection(rings, array=counts, cmap="magma_r", norm=scale, linewidths=0)
    axes.add_collection(zones)
    axes.autoscale_view()
    lonlat = release.about["area_unit"] == "km²"
    axes.set_aspect(1 / np.cos(np.radians(np.mean(axes.get_ylim()))) if lonlat else 1)
    axes.locator_params(nbins=5)
    figure.colorbar(zones, label=release.about["count_unit"], shrink=0.8, format="{x:,.0f}")
    return data_url(figure), "The total in each zone. Darker is more."


def _series(cursor: Connection, schema: str, key: str) -> tuple[str, str]:
    query = f"SELECT {key} AS key, count, low, high FROM {schema}.totals WHERE {key} IS NOT NULL"
    found = cursor.execute(f"{query} ORDER BY 1").fetchnumpy()
    figure, axes = new_figure()
    axes.fill_between(found["key"], found["low"], found["high"], color=_ACCENT, alpha=0.2, lw=0)
    axes.plot(found["key"], found["count"], ".-", color=_ACCENT)
    axes.set(xlabel=key.replace("_", " "), ylim=0)
    axes.margins(x=0)  # a margin could pass the calendar's ends
    axes.yaxis.set_major_formatter("{x:,.0f}")
    figure.autofmt_xdate(rotation=30 * (key == "period"))
    return data_url(figure), f"The total by {key.replace('_', ' ')}. The band is its margin."
