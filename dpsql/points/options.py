"""The options of a point release, and every check on them that needs no rows."""

import math
import shlex
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Self

from dpsql import meanings
from dpsql.columns import axes_by_name, choose_pair, find_column, point_pairs
from dpsql.errors import UsageError
from dpsql.points.box import LONGITUDES, PLANE, Box, check_bounds
from dpsql.source import Source

METHODS = ("refine", "logical-grid", "adaptive-grid")
LARGEST_CAP = 2**20


@dataclass(frozen=True)
class PointOptions:
    method: str = "refine"
    person: str | None = None
    one_row_per_person: bool = False
    protect: str | None = None
    max_points: int | None = None
    x: str | None = None
    y: str | None = None
    bounds: Box | None = None
    coordinates: str | None = None
    sse_threshold: float | None = None
    density_threshold: float | None = None

    def __post_init__(self) -> None:
        self._check_protection()
        if self.method not in METHODS:
            raise UsageError(f"--method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        if self.coordinates not in (None, "lonlat", "planar"):
            raise UsageError(f"--coordinates must be lonlat or planar, not {self.coordinates!r}.")
        if self.bounds:  # what can be told before the columns say whether they are in degrees
            check_bounds(self.bounds, self.lonlat or self.bounds.xmin > self.bounds.xmax)
        self._check_threshold("--sse-threshold", self.sse_threshold)
        self._check_threshold("--density-threshold", self.density_threshold)

    @property
    def lonlat(self) -> bool:
        return self.coordinates == "lonlat"

    @property
    def usable_box(self) -> Box:
        """Where points may lie, as far as is known before any is read."""
        return self.bounds or (LONGITUDES if self.lonlat else PLANE)

    def with_columns(self, source: Source) -> Self:
        columns = list(source.types)
        person = None if self.person is None else find_column(columns, self.person, "--person")
        if person in (self.x, self.y) and person is not None:
            raise UsageError(f"--person names the coordinate {person!r}. Name an id column.")
        others = [column for column in columns if column != person]
        x, y = choose_pair(others, self.x, self.y, point_pairs(others), ("--x", "--y"))
        source.check_numbers(x)
        source.check_numbers(y)
        axes = axes_by_name(columns)
        if self.coordinates != "planar" and (axes.get(x) == "lat" or axes.get(y) == "lon"):
            raise UsageError(f"x is longitude and y is latitude. Write --x {y} --y {x}.")
        named = axes.get(x) == "lon" or axes.get(y) == "lat"
        coordinates = self.coordinates or ("lonlat" if named else "planar")
        bounds = self.bounds and check_bounds(self.bounds, coordinates == "lonlat")
        self._check_unit(person, source)
        return replace(self, person=person, x=x, y=y, coordinates=coordinates, bounds=bounds)

    def _check_unit(self, person: str | None, source: Source) -> None:
        """Refuse a claim about people that the columns' names contradict."""
        columns = (*source.types, *source.hidden_columns)
        likely = [column for column in columns if meanings.identifies_a_person(column)]
        if self.one_row_per_person and likely:
            raise UsageError(
                f"--one-row-per-person says that nobody has two rows, but {likely[0]!r} looks like "
                f"a person's id. Hide each person with --person {shlex.quote(likely[0])}, or, if "
                "you mean to hide single rows only, pass --protect row."
            )
        if person is None:
            return
        source.check_ids(person)
        if meanings.is_event(person) or meanings.is_time(person, source.types[person]):
            better = f"such as {likely[0]!r}" if likely else "or rename this one in a view"
            raise UsageError(
                f"--person names {person!r}, which looks like it tells events apart, not people. "
                f"Name the person's id, {better}. To hide single rows only, pass --protect row."
            )

    def _check_protection(self) -> None:
        if self.protect not in (None, "row"):
            raise UsageError("--protect takes row. To hide people, pass --person COL.")
        if sum([self.person is not None, bool(self.one_row_per_person), bool(self.protect)]) != 1:
            raise UsageError(
                "Say what to protect, with one of these:\n"
                "  --person COL          each person, with all their rows\n"
                "  --one-row-per-person  each row, when nobody has two\n"
                "  --protect row         each row, though a person with several is not hidden"
            )
        if self.max_points is None:
            return
        if self.person is None:
            raise UsageError("--max-points caps each person's rows, so it needs --person COL.")
        if not isinstance(self.max_points, Integral) or not 1 <= self.max_points <= LARGEST_CAP:
            raise UsageError(f"--max-points must be a whole number from 1 to {LARGEST_CAP:,}.")

    def _check_threshold(self, flag: str, value: float | None) -> None:
        if value is None:
            return
        if self.method != "logical-grid":
            raise UsageError(f"{flag} applies to --method logical-grid only.")
        if not isinstance(value, Real) or not 0 <= value < math.inf:
            raise UsageError(f"{flag} must be a finite number, at least 0.")
