"""Parsing `--by`: the columns to count by, and where each one's public values are."""

from collections.abc import Mapping
from typing import Any

from dpsql.errors import UsageError
from dpsql.public.typed_values import as_in_rows, inline_values
from dpsql.runtime.arguments import check_text, items


def parse_by(given: Any) -> dict[str, Any]:
    """Return each column's values. Text is split at commas, unless it has the form @FILE.

    An unlisted column has None.
    """
    if not isinstance(given, Mapping):
        texts = [given] if isinstance(given, str) else items("--by", given)
        parts = (str(text).partition("=") for text in texts)
        given = {column: values if equals else None for column, equals, values in parts}
        if len(given) < len(texts):
            raise UsageError("--by names a column twice. List all its values at once.")
    lists = {}
    for column, values in given.items():
        check_text("A column in --by", column)
        if isinstance(values, str) and not values.strip("@ "):
            raise needs_values(column)
        if isinstance(values, list | tuple | set):
            values = [as_in_rows(value) for value in values]
        is_inline = isinstance(values, str) and not values.startswith("@")
        lists[column] = inline_values("--by", values) if is_inline else values
    return lists


def needs_values(column: str) -> UsageError:
    return UsageError(
        f"--by {column} needs its values, from public knowledge: --by {column}=A,B,C, or "
        f"--by {column}=@FILE with one a line. Values taken from the data would give away a rare "
        "one, and with it the row that has it. To publish only those that many share, at a small "
        f"risk of that, give --by {column} --delta 1e-7."
    )
