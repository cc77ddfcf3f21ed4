"""The options of a released query. Those that it shares with counts are checked by counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from dpsql.counts import options as counts
from dpsql.errors import UsageError
from dpsql.publish.options import Question, option
from dpsql.publish.people import PeopleOptions
from dpsql.publish.times import TimeOptions
from dpsql.runtime.arguments import Location, check_text

_OF_TIMES = ("time", "period", "time_format", "time_zone")


@dataclass(frozen=True, kw_only=True)
class Options(TimeOptions, PeopleOptions):
    """Release the answer to a SELECT with counts, sums, means and quantiles, with margins."""

    methods: ClassVar = counts.Options.methods
    source_help: ClassVar = ("sql", "SQL is one SELECT over tables, views or files in quotes.")

    max_points: int | None = option(
        "Cover people with up to K rows, even if too few to be seen.", "K", type=int
    )
    delta: Any = option(
        "Find keys that are not public, at this risk: 1e-7, say.",
        "D",
        stored=False,
        question=Question.PRIVACY,
    )
    confidence: float = option("How often a margin holds. Default: 0.9.", default=0.9, type=float)
    method: str = option("pooled, the only one.", default="pooled")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "delta", self.for_counts().delta)

    def for_counts(self, **chosen: Any) -> counts.Options:
        """Return the options of the table of counts that answers the query."""
        shared = {
            name: getattr(self, name)
            for name in ("person", "max_points", "delta", "confidence", *_OF_TIMES)
        }
        protect = "row" if self.person is None else None
        return counts.Options(**shared | chosen, protect=protect)

    @classmethod
    def sources(cls, given: Location, public: Iterable[Location]) -> list[Location]:
        from dpsql.query.statement import name_of, parse_query, tables_in

        check_text("The query", given)
        names = list(map(name_of, tables_in(parse_query(str(given)))))
        if not names:
            raise UsageError("The query reads no table. Name one in FROM.")
        declared = {str(name).lower() for name in public}
        return [*sorted(names, key=lambda name: name.lower() in declared)]
