"""`--per`: the unit of privacy is one person's rows in one day, or in another calendar period."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime

from dpsql.errors import UsageError
from dpsql.privacy.periods import CALENDAR, periods_between
from dpsql.privacy.units import Person, PersonPeriod, Row
from dpsql.publish.options import Question, option
from dpsql.publish.people import PeopleOptions
from dpsql.publish.times import TimeOptions
from dpsql.sources.inputs import Input
from dpsql.sources.source import Source

_UNITS = [unit for unit, (_, step) in CALENDAR.items() if step != "minute"]


@dataclass(frozen=True, kw_only=True)
class EventOptions(TimeOptions, PeopleOptions):
    """The options of the kinds whose rows are events, each with at most one person and one time."""

    per: str | None = option(
        f"Hide only a person's rows in one {', '.join(_UNITS)}.",
        "UNIT",
        question=Question.PRIVACY,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.per is None:
            return
        if self.per.lower() not in _UNITS:
            raise UsageError(f"--per takes {', '.join(_UNITS)}; not {self.per!r}.")
        object.__setattr__(self, "per", self.per.lower())
        if self.person is None or self.time is None:
            raise UsageError(
                f"--per {self.per} divides each person's rows by their times, so it needs --person "
                "COL as the unit, and --time COL."
            )

    @property
    def unit(self) -> Person | Row:
        if self.per is None or self.person is None:
            return super().unit
        return PersonPeriod(self.max_points, self.per)

    @property
    def units(self) -> list[str]:
        return super().units if self.per is None else [*super().units, self.per]

    def person_input(self, source: Source) -> dict[str, Input]:
        found = super().person_input(source)
        return {name: each._replace(format=self.per) for name, each in found.items()}

    @property
    def one_person(self) -> str:
        """The unit's name in texts, such as "person" or "person-day"."""
        return "person" if self.per is None else f"person-{self.per}"

    @property
    def people(self) -> str:
        return "people" if self.per is None else f"{self.one_person}s"

    def relabelled(self, checks: dict[str, int]) -> dict[str, int]:
        """Give a dry run's figures about people the name of the unit that they count."""

        def label(name: str) -> str:
            name = re.sub(r"(?<= per )person\b", self.one_person, name)
            return self.people if name == "people" else name

        return {label(name): figure for name, figure in checks.items()}

    def not_protected(self, epsilon: float) -> str:
        """Say what the unit leaves open. By group privacy, a person's periods add up."""
        if self.per is None:
            return self.unit.not_protected
        if self.period is None:
            return always_there(self.per, f"{epsilon:g} times the number of {self.per}s")
        periods = periods_between(self.per, *map(datetime.fromisoformat, self.period))
        return always_there(self.per, f"{epsilon * len(periods):g}")


def always_there(per: str, epsilon: str) -> str:
    return (
        f"A person is not hidden as a whole: for someone who is there every {per}, epsilon adds up "
        f"to {epsilon}."
    )
