"""The options of every kind that hides either rows or people."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import ClassVar

from dpsql.errors import UsageError
from dpsql.privacy.units import Person, Row
from dpsql.publish.epsilon import SMALLEST_PER_ROW
from dpsql.publish.options import Options, Question, option
from dpsql.sources import meanings
from dpsql.sources.columns import find_column
from dpsql.sources.inputs import Input, Role
from dpsql.sources.source import Source

LARGEST_CAP = 2**20  # No contribution bound may be larger than this.


@dataclass(frozen=True, kw_only=True)
class PeopleOptions(Options):
    """The choice between user-level and event-level DP, and the contribution bound."""

    question: ClassVar = Question.PRIVACY

    person: str | None = option("Hide each person with all their rows.", "COL")
    max_points: int | None = option(
        "Rows that a person counts for. Default: chosen privately.", "K", type=int
    )
    one_row_per_person: bool = option("Hide single rows: nobody has two.", default=False)
    protect: str | None = option("Hide single rows, even if a person has several.", "row")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.protect not in (None, "row"):
            raise UsageError("--protect takes row. To hide people, pass --person COL instead.")
        if sum([self.person is not None, bool(self.one_row_per_person), bool(self.protect)]) != 1:
            raise UsageError(
                "Say what to protect, with one of these:\n"
                "  --person COL          each person, with all their rows\n"
                "  --one-row-per-person  each row, when nobody has two\n"
                "  --protect row         each row, though a person with several is not hidden"
            )
        if self.max_points is not None and self.person is None:
            raise UsageError(
                "--max-points caps each person's rows, so it needs --person COL in place of "
                f"{'--protect row' if self.protect else '--one-row-per-person'}."
            )
        cap = 1 if self.max_points is None else self.max_points
        if not isinstance(cap, Integral) or not 1 <= cap <= LARGEST_CAP:
            raise UsageError(f"--max-points must be a whole number from 1 to {LARGEST_CAP:,}.")

    @property
    def unit(self) -> Person | Row:
        return Row() if self.person is None else Person(self.max_points)

    def check_epsilon(self, epsilon: Fraction) -> None:
        if epsilon / int(self.max_points or 1) < SMALLEST_PER_ROW:
            raise UsageError(
                f"--epsilon divided by --max-points must be at least {float(SMALLEST_PER_ROW):g}. "
                "Raise --epsilon or lower --max-points."
            )

    def person_input(self, source: Source) -> dict[str, Input]:
        """Return the person column's input, or {} without --person.

        A claim about people that the columns' names contradict is refused.
        """
        columns = (*source.types, *source.hidden_columns)
        likely = [column for column in columns if meanings.identifies_a_person(column)]
        if self.one_row_per_person and likely:
            raise UsageError(
                f"--one-row-per-person says that nobody has two rows, but {likely[0]!r} looks like "
                f"a person's id. Hide each person with {_person_flag(likely[0], source)}, in place "
                f"of that flag. {self._advice_on_hiding_rows()}"
            )
        if self.person is None:
            return {}
        person = find_column(list(source.types), self.person, "--person")
        unnamed = likely and re.fullmatch(r"column\d+|\W*\d*", person)  # It is a saved index.
        if unnamed or meanings.is_event(person) or meanings.is_time(person, source.types[person]):
            better = "or rename this one in a view"
            if others := [column for column in likely if column != person]:
                better = f"such as {others[0]!r}, with {_person_flag(others[0], source)}"
            raise UsageError(
                f"--person names {person!r}, which looks like it tells events apart, not people. "
                f"Name the person's id, {better}. {self._advice_on_hiding_rows()}"
            )
        return {"person": Input(person, Role.PERSON)}

    def _advice_on_hiding_rows(self) -> str:
        needing_people = {
            "--max-points": self.max_points is not None,
            "--count people": getattr(self, "count", None) == "people",
        }
        flags = " and ".join(flag for flag, is_given in needing_people.items() if is_given)
        without = f", and leave out {flags}" if flags else ""
        return f"To hide single rows only, pass --protect row instead{without}."


def _person_flag(column: str, source: Source) -> str:
    flag = f"--person {shlex.quote(column)}"
    return flag if column in source.types else f"that column in the view and {flag}"
