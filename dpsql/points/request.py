"""A point release's options with their columns found, and the dry run's exact checks."""

import sys
from dataclasses import replace
from typing import Any

from numpy.random import Generator

from dpsql.db.catalog import Connection
from dpsql.db.statements import double, statement
from dpsql.errors import UsageError
from dpsql.places.bounds import check_bounds
from dpsql.places.box import Box
from dpsql.places.crs_checks import rows_near
from dpsql.points.measure.raw import point_rows
from dpsql.points.measure.reprojected import in_lonlat, reprojected
from dpsql.points.methods import make_map
from dpsql.points.options import Options
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish import request
from dpsql.publish.coordinates import check_some_row_is_near, check_units
from dpsql.publish.people import LARGEST_CAP
from dpsql.releases.release import area_unit
from dpsql.releases.store import Contents
from dpsql.sources.local import LocalSource
from dpsql.sources.point_columns import choose_place
from dpsql.sources.source import Source

_SWAPPED = "x and y look swapped, in the columns or in --bounds. Longitude comes first."
_COPIED = (
    "a bound equals a row's coordinate. Bounds copied from the data give away its outermost "
    "points: take them from public knowledge."
)


class Request(request.Request):
    def __init__(self, connection: Connection, options: Options, source: Source) -> None:
        person = options.person_input(source)
        taken = [each.column for each in person.values()]
        if options.x in taken or options.y in taken:
            raise UsageError(f"--person names the coordinate {taken[0]!r}. Name an id column.")
        columns = [column for column in source.types if column not in taken]
        planar = options.coordinates == "planar"
        x, y, named = choose_place(source, columns, options.x, options.y, ("--x", "--y"), planar)
        self.inputs = {"x": x, "y": y, **person}
        self.inputs |= request.time_input(source, columns, options)
        self.period, self.needs_rows = options.period, bool(options.time or options.crs)
        coordinates = options.coordinates or ("lonlat" if named or options.crs else "planar")
        bounds = options.bounds and check_bounds(options.bounds, coordinates == "lonlat")
        self._options = replace(options, coordinates=coordinates, bounds=bounds)
        axes = {"x": x, "y": y}
        # A server that counts its own rows is not asked to hand any over.
        readable = isinstance(source, LocalSource) or self.needs_rows or x.format
        if self._options.lonlat and readable:
            check_units(source, axes, options.crs, ", or give --coordinates planar")
        if options.crs and bounds:
            check_some_row_is_near(source, axes, rows_near(bounds, options.crs), "--bounds")

    def outline(self) -> tuple[dict[str, Any], list[str]]:
        return {"coordinates": self._options.coordinates}, [area_unit(self._options.lonlat)]

    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        return make_map(reprojected(rows, self._options.crs), self._options)

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> request.Findings:
        options = self._options
        snapshot = in_lonlat(snapshot, options.crs)
        box = Box(*parameters.get("bounds", options.usable_box))
        cap = parameters.get("max_points")
        person = ", person" if options.person else ", 0 AS person"
        query = statement(
            "points/row_checks",
            rows=point_rows(snapshot.rows, box if options.lonlat else None, person),
            has_people=options.person is not None,
            bounds_given=options.bounds is not None,
            max_points=cap or LARGEST_CAP,
            largest=double(sys.float_info.max),
            **box.as_sql(),
        )
        checks = snapshot.fetch_figures(query) | ({"cap on rows per person": cap} if cap else {})
        used = checks["rows within the bounds"]
        swapped = checks["rows within the bounds if x and y were swapped"] > 2 * used
        warnings = []
        if swapped or not used:
            warnings.append(_SWAPPED if swapped else request.NO_ROWS)
        warnings += request.about_people(checks, used)
        if checks.pop("bound_on_a_row"):
            warnings.append(_COPIED)
        return options.relabelled(checks), warnings
