"""A point release's options with their columns found."""

from dataclasses import replace
from typing import Any

from numpy.random import Generator

from dpsql.db.catalog import Connection
from dpsql.errors import UsageError
from dpsql.points.box import check_bounds
from dpsql.points.exact import check_rows
from dpsql.points.methods import make_map
from dpsql.points.options import Options
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish import request
from dpsql.releases.store import Contents
from dpsql.sources.columns import axes_by_name, choose_pair, lonlat_twins, point_pairs
from dpsql.sources.inputs import Input, Role
from dpsql.sources.source import Source


class Request(request.Request):
    def __init__(self, connection: Connection, options: Options, source: Source) -> None:
        person = options.person_input(source)
        taken = [each.column for each in person.values()]
        if options.x in taken or options.y in taken:
            raise UsageError(f"--person names the coordinate {taken[0]!r}. Name an id column.")
        others = [column for column in source.types if column not in taken]
        x, y = choose_pair(others, options.x, options.y, point_pairs(others), ("--x", "--y"))
        self.inputs = {"x": Input(x, Role.COORDINATE), "y": Input(y, Role.COORDINATE), **person}
        axes = axes_by_name(others)
        if options.coordinates != "planar" and (axes.get(x) == "lat" or axes.get(y) == "lon"):
            raise UsageError(f"x is longitude and y is latitude. Write --x {y} --y {x}.")
        twins = dict(lonlat_twins(others))
        if twins.get(x, y) != y and y in twins.values():
            raise UsageError(
                f"{x!r} and {y!r} are of two places. With {x!r}, give --y {twins[x]!r}."
            )
        named = axes.get(x) == "lon" or axes.get(y) == "lat"
        coordinates = options.coordinates or ("lonlat" if named else "planar")
        bounds = options.bounds and check_bounds(options.bounds, coordinates == "lonlat")
        self._options = replace(options, coordinates=coordinates, bounds=bounds)

    def outline(self) -> tuple[dict[str, Any], list[str]]:
        return {"coordinates": self._options.coordinates}, ["km²"] * self._options.lonlat

    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        return make_map(rows, self._options)

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> request.Findings:
        return check_rows(snapshot, self._options, parameters)
