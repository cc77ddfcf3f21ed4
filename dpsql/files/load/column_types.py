"""Staged text into numbers, where that keeps every value's identity.

Each rewriting of a value depends on that value and the file's separator alone. A column's type
depends on all its rows, so a type is given only if the text can be had back from it.
Coordinates are the exception: releases read them as numbers whichever type they have.
"""

from duckdb import DuckDBPyConnection

from dpsql.columns import COORDINATE_NAMES
from dpsql.errors import FileError
from dpsql.files.load.rows import STAGED, counted
from dpsql.files.load.staging import find_staged
from dpsql.statements import literal, statement

_DECIMAL_COMMA = r"[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?"
# Left as text, these would be left out of a release, and with them perhaps a whole hemisphere.
_FORMATTED_NUMBER = "|".join(
    (
        r"[-+]?[0-9][0-9.]*([,'’\pZ][0-9.]+)+",  # 1,234 or 1 234.5
        r"\([0-9.,]+\)|[0-9.,]+-",  # an accountant's negatives
        r"[-+]?[0-9.,]+ ?(°.*|[NSEW])",
        r"[-－]?[０-９][０-９．]*",
    )
)


def settle_column(
    connection: DuckDBPyConnection, column: str, name: str, *, decimal_commas: bool, ids: bool
) -> tuple[str, list[str]]:
    """Tidy a staged column, and return its type with notes on what changed."""
    is_coordinate = name.lower() in COORDINATE_NAMES
    if _prints_back(connection, column, "BIGINT"):
        return "BIGINT", []
    connection.execute(statement("load/trim_values", staged=STAGED, column=column))
    if is_coordinate:
        connection.execute(statement("load/convert_minus_signs", staged=STAGED, column=column))
    notes = _convert_decimal_commas(connection, column, name) if decimal_commas else []
    if is_coordinate:
        return _coordinate_type(connection, column, name, notes)
    kind = exact_type(connection, column)
    # Through a view, a release would read the number 7.0 as the id 7, and the text as another id.
    if ids and kind == "DOUBLE" and find_staged(connection, column, f"{column} LIKE '%.0'"):
        kind = "VARCHAR"
    return kind, notes


def exact_type(connection: DuckDBPyConnection, column: str) -> str:
    """The narrowest type from which every value of a staged column prints back as written."""
    exact = (kind for kind in ("BIGINT", "DOUBLE") if _prints_back(connection, column, kind))
    return next(exact, "VARCHAR")


def _prints_back(connection: DuckDBPyConnection, column: str, kind: str) -> bool:
    changed = f"TRY_CAST({column} AS {kind})::VARCHAR IS DISTINCT FROM {column}"
    if kind == "DOUBLE":  # These print back, but compare equal to another spelling.
        changed += f" OR {column} IN ('-0.0', '-nan')"
    return find_staged(connection, column, changed) is None


def _convert_decimal_commas(connection: DuckDBPyConnection, column: str, name: str) -> list[str]:
    update = statement(
        "load/convert_decimal_commas", staged=STAGED, column=column, pattern=literal(_DECIMAL_COMMA)
    )
    [(count,)] = connection.execute(update).fetchall()
    return [f"Read {counted(count, 'comma')} in {name} as a decimal point."] if count else []


def _coordinate_type(
    connection: DuckDBPyConnection, column: str, name: str, notes: list[str]
) -> tuple[str, list[str]]:
    unreadable = f"{column} IS NOT NULL AND TRY_CAST({column} AS DOUBLE) IS NULL"
    if find_staged(connection, column, unreadable) is None:
        return "DOUBLE", notes
    formatted = f"regexp_full_match({column}, {literal(_FORMATTED_NUMBER)})"
    if value := find_staged(connection, column, formatted):
        raise FileError(
            f"Column {name} holds {value!r}. Write coordinates as plain numbers, such as -1234.5. "
            "A comma is read as a decimal point only if it is the number's one mark and the file "
            "is not comma-separated."
        )
    return "VARCHAR", [*notes, f"Column {name} stays text, as some of its values are not numbers."]
