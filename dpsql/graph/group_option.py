"""Parsing `--group` where groups are private: a column, and the public list of its values."""

from collections.abc import Mapping
from typing import Any

from dpsql.errors import UsageError
from dpsql.public.typed_values import as_in_rows, inline_values
from dpsql.runtime.arguments import check_text, items

MOST_PRIVATE_GROUPS = 100  # The noise in each pair of groups grows with their number.


def parse_private_group(given: Any) -> dict[str, list[Any]]:
    """Return the one column with its distinct values, all integers or all text, in their order."""
    from dpsql.public.python_lists import as_column  # It needs Arrow, as `dpsql list` does not.

    if isinstance(given, str):
        column, _, text = given.partition("=")
        given = {column: text}
    if not isinstance(given, Mapping) or len(given) != 1:
        raise _needs_values("COL")
    ((column, values),) = given.items()
    check_text("The column in --group", column)
    if isinstance(values, str):
        values = inline_values("--group", values)
    listed = as_column(map(as_in_rows, items("--group", values)), "--group").drop_null().unique()
    if not len(listed):
        raise _needs_values(column)
    if len(listed) > MOST_PRIVATE_GROUPS:
        raise UsageError(
            f"--group lists {len(listed):,} values, and takes {MOST_PRIVATE_GROUPS} at most with "
            "--private-nodes. List fewer, larger groups."
        )
    return {column: listed.to_pylist()}


def _needs_values(column: str) -> UsageError:
    return UsageError(
        f"--private-nodes needs one column with its values, from public knowledge: --group "
        f"{column}=A,B,C. Values taken from the data would give away a rare one, and with it the "
        "node that has it."
    )
