"""The options of a release of counts, and every check on them that needs no source."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

from dpsql.counts.by_option import needs_values, parse_by
from dpsql.counts.series.history import calendar_unit
from dpsql.counts.series.inherited import with_series_options
from dpsql.counts.value_options import Asked, asked_of, parse_columns, parse_quantiles
from dpsql.db.catalog import Connection
from dpsql.errors import UsageError
from dpsql.places.bounds import check_bounds, parse_bounds
from dpsql.places.crs_checks import parse_crs
from dpsql.privacy.periods import CALENDAR_UNITS
from dpsql.privacy.units import CountedEvent, Person, Row
from dpsql.publish.epsilon import parse_delta
from dpsql.publish.options import Question, option
from dpsql.publish.person_periods import EventOptions
from dpsql.runtime.arguments import items

MOST_COMBINATIONS = 5_000_000  # More would allow larger tables, and need more memory.
MOST_WITH_VALUES = 250_000  # Each combination then has some twenty noisy counts for a column.
MOST_LEVELS = 6  # Each takes a share of the epsilon from the others.
_UNITS = (*CALENDAR_UNITS, "weekday", "hour-of-day")
# This leaves the smallest step for a column a rate that the noise's fixed point can hold.
_LEAST_EPSILON_A_COLUMN = Fraction(1, 1000)


def _place_option(help: str, metavar: str | None = None, **more: Any) -> Any:
    return option(help, metavar, question=Question.PLACE, **more)


@dataclass(frozen=True, kw_only=True)
class Options(EventOptions):
    """Release counts, sums, means and quantiles by zone, time, category and flow, with margins."""

    methods: ClassVar = {"pooled": (Row, Person)}

    max_points: int | None = option(
        "Cover people with up to K rows, even if too few to be seen.", "K", type=int
    )
    x: str | None = _place_option("The longitude or x coordinate.", "COL")
    y: str | None = _place_option("The latitude or y coordinate.", "COL")
    crs: Any = _place_option("The system of --x and --y, such as EPSG:32610.", "CODE")
    regions: Any = _place_option("Public polygons: GeoJSON, .shp, .gpkg...", "FILE", stored=False)
    key: str | None = _place_option("The property that names each polygon.", "COL", stored=False)
    h3: int | None = _place_option("Count in H3 hexagons of this resolution.", "RES", type=int)
    bounds: Any = _place_option("For --h3, from public knowledge.", "WEST,SOUTH,EAST,NORTH")
    to_x: str | None = _place_option("Count flows: the destination's longitude or x.", "COL")
    to_y: str | None = _place_option("Its latitude or y.", "COL")
    region_column: str | None = _place_option("Rows name their polygon here, as --key does.", "COL")
    to_region_column: str | None = _place_option(
        "Count flows: rows name their destination here.", "COL"
    )
    within: Any = option(
        "Add totals for the larger zones that this property of --regions names. May be repeated.",
        "PROPERTY",
        multiple=True,
    )
    population: str | None = option(
        "Add rates per 1,000 of this property of --regions.", "PROPERTY"
    )
    every: Any = option(
        f"{', '.join(_UNITS)}. May be repeated.", "UNIT", multiple=True, question=Question.TIME
    )
    by: Any = option(
        "Count by these public values, or by those that --delta finds. May be repeated.",
        "COL=A,B,...|COL=@FILE[:COLUMN]|COL",
        stored=False,
        multiple=True,
        question=Question.CATEGORY,
    )
    delta: Any = option(
        "Find the values of --by COL, at this risk: 1e-7, say.",
        "D",
        stored=False,
        question=Question.CATEGORY,
    )
    count: str = option("What to count. Default: rows.", "rows|people", default="rows")
    count_column: str | None = option("Each row stands for this many.", "COL")
    sum: Any = option("Add this column's sum. May be repeated.", "COL", multiple=True)
    mean: Any = option("Add its mean, or a boolean's share. May be repeated.", "COL", multiple=True)
    quantiles: Any = option("Add its quantiles. May be repeated.", "COL=0.5,0.9", multiple=True)
    confidence: float = option("How often a margin holds. Default: 0.9.", default=0.9, type=float)
    append: bool = option(
        "Add --period to the series --name, or start it. Earlier figures never change.",
        default=False,
        stored=False,
        question=Question.RELEASE,
    )
    method: str = option("pooled, the only one.", default="pooled")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, parse in _PARSERS.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, parse(getattr(self, name)) or None)
        self._check_polygon_options()
        self._check_places()
        self._check_times()
        self._check_append()
        if self.unlisted and not self.delta:
            raise needs_values(self.unlisted[0])
        if self.count not in ("rows", "people"):
            raise UsageError(f"--count must be rows or people, not {self.count!r}.")
        if self.count == "people" and self.protect:
            raise UsageError("--count people needs to know who they are. Give --person COL.")
        if self.count_column is not None and self.one_row_per_person:
            raise UsageError(
                "With --count-column, the noise hides one of the events that a row counts, and not "
                "the row as --one-row-per-person says. In place of that flag, give --protect row "
                "to hide single events, or --person COL to hide each person with all of theirs."
            )
        if not isinstance(self.confidence, Real) or not 0.5 <= self.confidence <= 0.999:
            raise UsageError("--confidence must be from 0.5 to 0.999, such as 0.9.")

    @classmethod
    def completed(cls, connection: Connection, typed: dict[str, Any]) -> dict[str, Any]:
        return with_series_options(connection, cls, typed) if typed.get("append") else typed

    @property
    def extends_release(self) -> bool:
        return self.append

    @property
    def unit(self) -> Person | Row:
        counts_events = self.count_column is not None and self.person is None
        return CountedEvent() if counts_events else super().unit

    @property
    def asked(self) -> list[Asked]:
        """List the columns of values, each with the statistics that are wanted of it."""
        return asked_of(self.sum or [], self.mean or [], self.quantiles or {})

    @property
    def unlisted(self) -> tuple[str, ...]:
        """Name the columns of `--by` whose values are to be found in the rows."""
        return tuple(name for name, values in (self.by or {}).items() if values is None)

    @property
    def charged_delta(self) -> Fraction:
        return self.delta if self.unlisted else Fraction(0)

    @property
    def most_combinations(self) -> int:
        return MOST_WITH_VALUES if self.asked else MOST_COMBINATIONS

    def check_epsilon(self, epsilon: Fraction) -> None:
        super().check_epsilon(epsilon)
        if epsilon < (least := _LEAST_EPSILON_A_COLUMN * len(self.asked)):
            raise UsageError(
                f"These sums, means or quantiles need an --epsilon of at least {float(least):g}."
            )

    @property
    def distinct(self) -> bool:
        """Tell whether a person with several rows counts only once in each cell and total."""
        return self.person is not None and self.count == "people"

    @property
    def count_unit(self) -> str:
        return self.people if self.count == "people" else "events" if self.count_column else "rows"

    @property
    def has_places(self) -> bool:
        return self.regions is not None or self.h3 is not None

    @property
    def has_flows(self) -> bool:
        return self.to_x is not None or self.to_region_column is not None

    @property
    def region_columns(self) -> dict[str, str]:
        """Give the columns in which rows name their regions, by their flags."""
        named = {"--region-column": self.region_column, "--to-region-column": self.to_region_column}
        return {flag: column for flag, column in named.items() if column is not None}

    def _check_polygon_options(self) -> None:
        needing_polygons = {
            "--region-column": self.region_column,
            "--within": self.within,
            "--population": self.population,
        }
        for flag, given in needing_polygons.items():
            if given is not None and self.regions is None:
                instead = "" if self.h3 is None else ", in place of --h3 and --bounds"
                raise UsageError(f"{flag} needs polygons: give --regions FILE --key COL{instead}.")
        if self.region_column is None and self.to_region_column is not None:
            raise UsageError("--to-region-column needs the origin too: give --region-column COL.")
        coordinates = (self.x, self.y, self.to_x, self.to_y, self.crs)
        if self.region_column is not None and any(each is not None for each in coordinates):
            raise UsageError(
                "With --region-column, rows need no coordinates. Leave out --x, --y, --to-x, "
                "--to-y and --crs. For flows, give --to-region-column COL."
            )
        if len(self.within or ()) > MOST_LEVELS:
            raise UsageError(f"Give --within at most {MOST_LEVELS} times. Each takes some epsilon.")

    def _check_places(self) -> None:
        if self.regions is not None and self.h3 is not None:
            raise UsageError("Give either --regions or --h3.")
        if self.h3 is not None and not (isinstance(self.h3, Integral) and 0 <= self.h3 <= 15):
            raise UsageError("--h3 takes a resolution from 0 to 15. At 8, a cell is about 0.7 km².")
        if (self.h3 is None) != (self.bounds is None):
            raise UsageError("--h3 and --bounds=WEST,SOUTH,EAST,NORTH go together.")
        if (self.to_x is None) != (self.to_y is None):
            raise UsageError("--to-x and --to-y go together.")
        if (self.x or self.y or self.to_x or self.key or self.crs) and not self.has_places:
            raise UsageError("Coordinates need zones to count in: --regions FILE, or --h3 RES.")

    def _check_append(self) -> None:
        if self.append and calendar_unit(self.every) is None:
            raise UsageError(
                "--append adds periods to a series, so it needs --time COL and a calendar unit, "
                "such as --every month. If you meant a series that exists, check --name."
            )
        if self.append and self.unlisted:
            raise UsageError(
                f"A series keeps its keys for good, so they must be public. List the values of "
                f"{self.unlisted[0]!r}, as with --by COL=A,B or --by COL=@FILE."
            )

    def _check_times(self) -> None:
        if self.per is None and (self.time is None) == bool(self.every or self.period):
            raise UsageError("--time COL goes with --every UNIT or --period FROM,TO.")
        units = [unit for unit in self.every or () if unit in CALENDAR_UNITS]
        if len(units) > 1:
            raise UsageError(f"Give --every just one of {' and '.join(units)}: the finer one sums.")
        if units and not self.period:
            raise UsageError(
                f"--every {units[0]} needs --period FROM,TO, such as 2024-01-01,2025-01-01. "
                "Periods taken from the data would give away its first and last row."
            )


def _parse_every(given: Any) -> list[str]:
    texts = (str(item).lower().replace("_", "-") for item in items("--every", given))
    asked = [unit.strip() for text in texts for unit in text.split(",")]
    if unknown := [unit for unit in asked if unit not in _UNITS]:
        raise UsageError(f"--every takes {', '.join(_UNITS)}; not {unknown[0]!r}.")
    return [unit for unit in _UNITS if unit in asked]


_PARSERS: dict[str, Any] = {
    "bounds": lambda given: check_bounds(parse_bounds(given), lonlat=True),
    "crs": parse_crs,
    "every": _parse_every,
    "by": parse_by,
    "within": partial(parse_columns, "--within"),
    "delta": parse_delta,
    "sum": partial(parse_columns, "--sum"),
    "mean": partial(parse_columns, "--mean"),
    "quantiles": parse_quantiles,
}
