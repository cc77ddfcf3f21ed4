"""One HTML page about a release, made from the release alone."""

import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from dpsql import catalog
from dpsql.evaluation import graphs, ranges
from dpsql.evaluation.metric import Metric
from dpsql.files.writing import atomically
from dpsql.points.box import Box
from dpsql.points.tables import box_area
from dpsql.release import Release
from dpsql.report import pictures
from dpsql.report.rehearsal import NoForecastError, Rerun, graph_errors, range_errors
from dpsql.statements import statement
from dpsql.store import LARGEST_MEANINGFUL_EPSILON


def write_report(release: Release, to: Path, rerun: Rerun) -> None:
    """`rerun` opens an empty database, in which the method is tried on the release itself."""
    environment = Environment(
        loader=PackageLoader(__name__), autoescape=True, undefined=StrictUndefined
    )
    environment.filters |= {"number": _number, "percent": _percent}
    epsilon = release.about["epsilon"]
    contents = _graph_contents if release.kind == "graph" else _points_contents
    page = environment.get_template(f"{release.kind}.html").render(
        name=release.name,
        about=release.about,
        warnings=release.warnings,
        spending=release.spending,
        odds=math.exp(epsilon) if epsilon <= LARGEST_MEANINGFUL_EPSILON else None,
        **contents(release, rerun),
    )
    with atomically(to) as draft:
        draft.write_text(page, encoding="utf-8")


def _graph_contents(release: Release, rerun: Rerun) -> dict[str, Any]:
    profile = graphs.released_profile(release)
    contents = {"graph": profile, "empty": not profile.edges}
    if contents["empty"]:
        return contents
    return contents | {
        **_forecast(lambda: graph_errors(release, profile, rerun)),
        "degree_plot": pictures.degree_plot(profile),
        "joint_degree_plot": pictures.joint_degree_plot(profile),
    }


def _points_contents(release: Release, rerun: Rerun) -> dict[str, Any]:
    cells = ranges.occupied_cells(release)
    view = ranges.view_of(release, cells)
    lonlat = release.about["parameters"]["coordinates"] == "lonlat"
    total = float(cells["count"].sum())
    with catalog.own_cursor(release.connection) as cursor:
        (levels,) = catalog.records(cursor, statement("report/levels", schema=release.schema))
        query = statement(
            "report/hierarchy_pixels", schema=release.schema, side=ranges.SIDE, **view.as_sql()
        )
        pixels = cursor.execute(query).fetchnumpy()
    contents = {
        "total": total,
        "levels": levels,
        "view_area": box_area(view, lonlat),
        "sizes": list(ranges.SIZES.values()),
        "floor": max(ranges.FLOOR * total, 1),
        "empty": total < 1,
    }
    if contents["empty"]:
        return contents
    counts = ranges.released_lattice(release, view)
    rows = pairwise(np.linspace(view.ymin, view.ymax, ranges.SIDE + 1))
    row_areas = np.array([box_area(Box.from_axes(view.axes[0], row), lonlat) for row in rows])
    density = counts / (row_areas[:, None] / ranges.SIDE)
    unit = release.about["area_unit"].removesuffix("s")
    return contents | {
        **_forecast(lambda: range_errors(release, cells, view, rerun)),
        "share_in_view": counts.sum() / total,
        "heat_map": pictures.heat_map(density, view, lonlat, unit),
        "hierarchy_map": pictures.hierarchy_map(pixels, ranges.SIDE, view, lonlat),
    }


def _forecast(errors: Callable[[], list[Metric]]) -> dict[str, Any]:
    try:
        return {"errors": errors()}
    except NoForecastError as reason:
        return {"errors": [], "why_no_errors": str(reason)}


def _number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _percent(share: float) -> str:
    return "under 0.01%" if share < 1e-4 else f"{_number(100 * share, 2)}%"
