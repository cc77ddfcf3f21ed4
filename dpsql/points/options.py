"""The options of a point release, and every check on them that needs no source."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from dpsql.errors import UsageError
from dpsql.places.bounds import check_bounds, parse_bounds
from dpsql.places.box import LONGITUDES, PLANE, Box
from dpsql.places.crs_checks import parse_crs
from dpsql.points.cell_size import parse_size
from dpsql.privacy.units import Person, Row
from dpsql.publish.options import Question, option
from dpsql.publish.person_periods import EventOptions


def _cell_option(help: str, metavar: str | None = None, **more: Any) -> Any:
    return option(help, metavar, question=Question.FIGURES, **more)


@dataclass(frozen=True, kw_only=True)
class Options(EventOptions):
    """Release counts over a map that hide each person."""

    methods: ClassVar = dict.fromkeys(("refine", "logical-grid", "adaptive-grid"), (Row, Person))
    question: ClassVar = Question.PLACE

    x: str | None = option("The x coordinate or longitude.", "COL")
    y: str | None = option("The y coordinate or latitude.", "COL")
    bounds: Any = option(
        "From public knowledge, never from the data. Default: found privately.",
        "XMIN,YMIN,XMAX,YMAX",
    )
    coordinates: str | None = option("Default: told from the columns' names.", "lonlat|planar")
    crs: Any = option("The system of --x and --y, such as EPSG:32610, to reproject.", "CODE")
    min_cell: Any = _cell_option(
        "The least side of a cell, such as 250m; on a plane, a number.", "SIZE"
    )
    method: str = option("refine (the default), logical-grid or adaptive-grid.", default="refine")
    sse_threshold: float | None = _cell_option(
        "logical-grid: merge cells within this squared error.", type=float
    )
    density_threshold: float | None = _cell_option(
        "logical-grid: merge within this many rows per area.", type=float
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.coordinates not in (None, "lonlat", "planar"):
            raise UsageError(f"--coordinates must be lonlat or planar, not {self.coordinates!r}.")
        if self.crs is not None:
            object.__setattr__(self, "crs", parse_crs(self.crs))
            if self.coordinates == "planar":
                raise UsageError(
                    "--crs gives a map in longitude and latitude, and --coordinates planar one in "
                    "the rows' own units. Leave out one of them, or give --coordinates lonlat."
                )
        if self.bounds is not None:
            box = parse_bounds(self.bounds)
            object.__setattr__(self, "bounds", box)
            # This checks what it can before the columns say whether they are in degrees.
            check_bounds(box, self.lonlat or box.xmin > box.xmax)
        if self.time is not None and self.period is None and self.per is None:
            raise UsageError("--time goes with --period FROM,TO. A map has no time of its own.")
        if self.min_cell is not None:
            parse_size(self.min_cell, self.lonlat if self.coordinates or self.crs else None)
            object.__setattr__(self, "min_cell", str(self.min_cell))
        self._check_threshold("--sse-threshold", self.sse_threshold)
        self._check_threshold("--density-threshold", self.density_threshold)

    @property
    def lonlat(self) -> bool:
        return self.coordinates == "lonlat" or self.crs is not None

    @property
    def usable_box(self) -> Box:
        """Points may lie within this box, as far as is known before any is read."""
        return self.bounds or (LONGITUDES if self.lonlat else PLANE)

    def _check_threshold(self, flag: str, value: float | None) -> None:
        if value is None:
            return
        if self.method != "logical-grid":
            raise UsageError(f"{flag} applies to --method logical-grid only.")
        if not isinstance(value, Real) or not 0 <= value < math.inf:
            raise UsageError(f"{flag} must be a finite number, at least 0.")
