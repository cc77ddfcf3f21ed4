"""The input stage, which gives the columns that a release reads a type for their role.

The trusted core assumes that this is row-wise: each result depends on one row and on public
options, and no value can make a cast fail.
"""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from dpsql.db.sql_types import is_fractional, is_integer, is_numeric
from dpsql.db.statements import identifier, literal, statement
from dpsql.sources.times import Clock, is_temporal, parsed_time, typed_time

LARGEST_COUNT = 2**36  # A larger count, in fixed point, would not fit in 64 bits.
_TRUE, _FALSE = ("true", "t", "yes", "y"), ("false", "f", "no", "n")


class Role(Enum):
    NUMBER = auto()  # It becomes a DOUBLE, or NULL.
    VALUE = auto()  # It becomes a finite DOUBLE, or NULL. True is 1, and false is 0.
    COUNT = auto()  # It becomes a BIGINT from 0 to LARGEST_COUNT, or NULL.
    PERSON = auto()  # It is an id, and is compared in its own type.
    NODE = auto()  # It is an id, in a type that all node columns share.
    KEY = auto()  # It becomes text, to look up in a public list.
    TIME = auto()  # It becomes a TIMESTAMP on its input's clock, or NULL.

    @property
    def is_number(self) -> bool:
        return self in (Role.NUMBER, Role.VALUE, Role.COUNT)


class Input(NamedTuple):
    column: str
    role: Role
    # This is a time's clock, a point's axis (x or y), or the period that a person's id lasts for.
    format: Clock | str | None = None

    @property
    def clock(self) -> Clock:
        return self.format if isinstance(self.format, Clock) else Clock()


Period = Sequence[str]  # It bounds the input `time` by a start and an exclusive end.
Inputs = Mapping[str, Input]  # Each key is the input's name in SQL, and that of its option.


def is_location(column: str) -> bool:
    """Tell whether it is named like Socrata's columns of `(latitude, longitude)`."""
    return re.search(r"(location([ _]?\d)?|geocoded[ _]column)$", column.lower()) is not None


def axis_patterns(given: Input) -> list[str]:
    """Return patterns, for DuckDB and PostgreSQL, that capture one axis of an upper-case point."""
    number, blank = "[-+.0-9E]+", " \t\r\n\xa0"
    x, y = (f"({number})" if axis == given.format else number for axis in ("x", "y"))
    opening, closing = f"[(][{blank}(]*", f"[)][{blank})]*$"
    wkt = f"^[^(]*POINT[{blank}ZM]*{opening}{x}[{blank}]+{y}[-+.0-9E{blank}]*{closing}"
    return [wkt, *[f"{opening}{y},[{blank}]+{x}{closing}"] * is_location(given.column)]


def typed_rows(
    relation: str, inputs: Inputs, types: Mapping[str, str], period: Period | None = None
) -> str:
    """Return a DuckDB FROM clause for the inputs. `types` are those of the relation's columns.

    Rows outside a `period` are removed before any step, so that periods compose in parallel.
    """
    node_types = {types[each.column] for each in inputs.values() if each.role is Role.NODE}
    columns = (
        f"{_value(each, types[each.column], node_types)} AS {name}" for name, each in inputs.items()
    )
    rows = f"SELECT {', '.join(columns) or 'true AS present'} FROM {relation}"
    if period:
        start, stop = (f"TIMESTAMP {literal(end)}" for end in period)
        if not is_temporal(types[inputs["time"].column]):
            rows += " OFFSET 0"  # Otherwise DuckDB would parse each time again for the filter.
        rows = f"FROM ({rows}) WHERE time >= {start} AND time < {stop}"
    if per := person_period(inputs):
        rows = statement("sources/person_periods", rows=rows, per=literal(per))
    return f"({rows}) AS source_rows"


def person_period(inputs: Inputs) -> str | None:
    """Return the calendar unit by which each person's rows are divided, if there is one."""
    per = inputs["person"].format if "person" in inputs and "time" in inputs else None
    return per if isinstance(per, str) else None


def _value(given: Input, own_type: str, node_types: set[str]) -> str:
    name, role = identifier(given.column), given.role
    if role is Role.TIME and is_temporal(own_type):
        return typed_time(name, own_type, given.clock.zone)
    if role is Role.TIME:  # A key's text is the same whichever type other rows gave the column.
        return parsed_time(_value(Input(given.column, Role.KEY), own_type, node_types), given.clock)
    if role is Role.NUMBER and given.format and not is_numeric(own_type):
        text = f"upper(CAST({name} AS VARCHAR))"
        found = (f"nullif(regexp_extract({text}, '{p}', 1), '')" for p in axis_patterns(given))
        return f"TRY_CAST(coalesce({', '.join(found)}) AS DOUBLE)"
    if role.is_number:
        return _number(name, role, own_type)
    if role is Role.PERSON:
        return name
    if role is Role.NODE and all(map(is_integer, node_types)):
        return name if len(node_types) == 1 else f"TRY_CAST({name} AS HUGEINT)"
    text = _text(name, own_type)
    if not is_fractional(own_type):
        return text
    # A DataFrame's integers become floats when one is missing. `load` spells 2.0 as 2 likewise.
    whole = f"CASE WHEN {name} = trunc({name}) THEN TRY_CAST({name} AS HUGEINT)::VARCHAR END"
    return f"CASE WHEN isfinite(TRY_CAST({name} AS DOUBLE)) THEN coalesce({whole}, {text}) END"


def _number(name: str, role: Role, own_type: str) -> str:
    number = f"TRY_CAST({name} AS DOUBLE)"
    if role is Role.VALUE:
        number = f"CASE WHEN isfinite({number}) THEN {number} END"
    number = in_role(role, number, own_type, f"CAST({name} AS VARCHAR)")
    return f"TRY_CAST({number} AS BIGINT)" if role is Role.COUNT else number


def in_role(role: Role, number: str, own_type: str, text: str) -> str:
    """Apply a role's rules, in SQL that every engine reads, to a value as a double and as text."""
    if role is Role.COUNT:
        # A large count is clipped. If it were dropped, one more event could remove all the others.
        clipped = f"least({number}, {LARGEST_COUNT})"
        whole = f"CASE WHEN {clipped} = floor({clipped}) THEN {clipped} END"
        return f"CASE WHEN {number} BETWEEN 0 AND 1e308 THEN {whole} END"
    if role is Role.NUMBER or is_numeric(own_type):
        return number
    word = f"lower(trim({text}))"
    truth = f"CASE WHEN {word} IN {_TRUE} THEN 1 WHEN {word} IN {_FALSE} THEN 0 END"
    return f"coalesce({number}, {truth})"


def _text(name: str, own_type: str) -> str:
    """Cast to text safely. DuckDB would fail on a timestamp that overflows in microseconds."""
    in_microseconds = re.sub(r"\bTIMESTAMP_M?S\b", "TIMESTAMP", own_type)
    value = name if in_microseconds == own_type else f"TRY_CAST({name} AS {in_microseconds})"
    return f"CAST({value} AS VARCHAR)"
