"""The options of a point release, and every check on them that needs no rows."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Self

from dpsql.columns import LONLAT_PAIRS, POINT_PAIRS, choose_pair, find_column
from dpsql.errors import UsageError
from dpsql.points.box import GLOBE, PLANE, Box, check_on_globe
from dpsql.sql_types import is_numeric

METHODS = ("refine", "logical-grid", "adaptive-grid")
LARGEST_CAP = 2**20

_LONGITUDES, _LATITUDES = zip(*LONLAT_PAIRS, strict=True)


@dataclass(frozen=True)
class PointOptions:
    method: str = "refine"
    person: str | None = None
    one_row_per_person: bool = False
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
        if self.lonlat and self.bounds:
            check_on_globe(self.bounds)
        self._check_threshold("--sse-threshold", self.sse_threshold)
        self._check_threshold("--density-threshold", self.density_threshold)

    @property
    def lonlat(self) -> bool:
        return self.coordinates == "lonlat"

    @property
    def usable_box(self) -> Box:
        """Where points may lie, as far as is known before any is read."""
        return self.bounds or (GLOBE._replace(xmax=360.0) if self.lonlat else PLANE)

    def with_columns(self, types: dict[str, str]) -> Self:
        columns = list(types)
        person = None if self.person is None else find_column(columns, self.person, "--person")
        if person in (self.x, self.y) and person is not None:
            raise UsageError(f"--person names the coordinate {person!r}. Name an id column.")
        others = [column for column in columns if column != person]
        x, y = choose_pair(others, self.x, self.y, POINT_PAIRS, ("--x", "--y"))
        for column in (x, y):
            kind = types[column]
            if not (is_numeric(kind) or kind.startswith(("VARCHAR", "ENUM"))):
                raise UsageError(f"The column {column!r} holds no numbers. Give --x and --y.")
        if self.coordinates != "planar" and (x.lower() in _LATITUDES or y.lower() in _LONGITUDES):
            raise UsageError(f"x is longitude and y is latitude. Write --x {y} --y {x}.")
        named = x.lower() in _LONGITUDES or y.lower() in _LATITUDES
        coordinates = self.coordinates or ("lonlat" if named else "planar")
        return replace(self, person=person, x=x, y=y, coordinates=coordinates)

    def _check_protection(self) -> None:
        if (self.person is not None) == bool(self.one_row_per_person):
            raise UsageError(
                "Say what to protect. Either --person COL hides each person with all their rows,\n"
                "or --one-row-per-person hides single rows, which is safe only if nobody has two."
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
