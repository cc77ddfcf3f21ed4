"""A release's options are one record. Flags, Python keywords and SQL options all follow from it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields
from enum import Enum
from fractions import Fraction
from inspect import get_annotations
from os import PathLike
from typing import Any, ClassVar

from dpsql.db.catalog import Connection
from dpsql.errors import UsageError
from dpsql.privacy.units import Unit
from dpsql.runtime.arguments import Location, check_argument, check_location


class Question(Enum):
    """`--help` groups a command's options under the questions that they answer, in this order."""

    PRIVACY = "What is hidden, and at what cost?"
    PLACE = "Where is each row?"
    TIME = "When is each row?"
    CATEGORY = "What else is counted by?"
    FIGURES = "What is published?"
    SOURCE = "How is the source read?"
    RELEASE = "How is the release made, and where does it go?"


def option(help: str, metavar: str | None = None, default: Any = None, **more: Any) -> Any:
    """Define an option. `stored=False` keeps it out of the release.

    It answers the `question` that is given here, or else that of the class which first declares it,
    or else FIGURES. Other keywords go to Click.
    """
    return field(default=default, metadata={"help": help, "metavar": metavar, **more})


def _source_option(help: str, metavar: str | None = None, **more: Any) -> Any:
    return option(help, metavar, stored=False, question=Question.SOURCE, **more)


@dataclass(frozen=True, kw_only=True)
class Options(ABC):
    """The options that all kinds have. A subclass's docstring is its command's help.

    A new option also needs its type in `keywords.py`, for editors and type checkers.
    """

    methods: ClassVar[dict[str, tuple[type[Unit], ...]]]  # Each method can protect these units.
    source_help: ClassVar = ("source", "SOURCE is a table, a view or a file.")
    question: ClassVar = Question.RELEASE
    method: str

    like: str | None = option("Take the options of this release.", "NAME", stored=False)
    null: str | None = _source_option("What means missing in a file, such as NA.", "TEXT")
    encoding: str | None = _source_option("Of text files, if not UTF-8: cp1252...", "NAME")
    layer: str | None = _source_option("The source's sheet, layer or zipped file.", "NAME")
    public: Any = _source_option(
        "A table to join to that holds nothing private. May be repeated.", "TABLE", multiple=True
    )
    trust_view: bool = _source_option("Vouch for a view that is not row-wise.", default=False)
    name: str | None = option("The release's schema. Default: SOURCE_dp.", "NAME", stored=False)
    out: Location | None = option("Export the release here as well.", "PATH", stored=False)
    replace: bool = option(
        "Pay again; replace the release and the --out file.", default=False, stored=False
    )
    dry_run: bool = option(
        "Show the budget split and exact data checks, free.", default=False, stored=False
    )
    from_url: Any = _source_option(
        "The PostgreSQL or Spark Connect server that has the source. Default: DPSQL_FROM.",
        "URL",
        flag="--from",
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            check_argument(each.name, each.type, getattr(self, each.name))
        object.__setattr__(self, "public", parse_public(self.public))
        self.check_unit()
        usable = [name for name, units in self.methods.items() if isinstance(self.unit, units)]
        if self.method not in usable:
            raise UsageError(f"--method must be one of {', '.join(usable)}, not {self.method!r}.")

    @classmethod
    def sources(cls, given: Location, public: Iterable[Location]) -> list[Location]:
        """List the tables and files that SOURCE stands for. The first one is charged."""
        return [given]

    @classmethod
    def question_of(cls, option: Field[Any]) -> Question:
        home = next(each for each in reversed(cls.__mro__) if option.name in get_annotations(each))
        return Question(
            option.metadata.get("question", vars(home).get("question", Question.FIGURES))
        )

    @classmethod
    def completed(cls, connection: Connection, typed: dict[str, Any]) -> dict[str, Any]:
        """Add any options that follow from a stored release which these would extend."""
        return typed

    @property
    def beside(self) -> Location | None:
        """The table or file, if any, that has more of each unit's private data than SOURCE."""
        return None

    @property
    def extends_release(self) -> bool:
        """This is true if a stored release of the same name is added to, and not replaced."""
        return False

    @property
    @abstractmethod
    def unit(self) -> Unit:
        """The protected unit, by which neighbouring inputs differ."""

    @property
    def file_options(self) -> dict[str, Any]:
        """The options that say how to read a file, as the loader's keywords."""
        return {"null": self.null, "encoding": self.encoding, "layer": self.layer}

    @property
    def charged_delta(self) -> Fraction:
        """The delta that the release costs. It is 0 unless one was given and a step needs it."""
        return Fraction(0)

    def check_unit(self) -> None:  # noqa: B027 - most kinds' options all go with their unit
        """Refuse options that the unit cannot cover."""

    def check_epsilon(self, epsilon: Fraction) -> None:  # noqa: B027 - most suit any epsilon
        """Refuse an epsilon that is too small for these options."""

    def stored(self) -> dict[str, Any]:
        """Return the options to store. They are as given, since an inferred name could be data."""
        stored = (each for each in fields(self) if each.metadata.get("stored", True))
        return {e.name: value for e in stored if (value := getattr(self, e.name)) != e.default}


def parse_public(given: Any) -> tuple[Location, ...]:
    is_one = isinstance(given, str | PathLike) or not isinstance(given, Iterable)
    names = () if given is None else (given,) if is_one else tuple(given)
    for name in names:
        check_location("public", name)
    return names
