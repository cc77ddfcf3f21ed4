"""Public values that were typed into an option, as text with commas or as a Python list."""

import csv
from datetime import date
from decimal import Decimal
from typing import Any

from dpsql.runtime.arguments import check_text
from dpsql.sources.columns import as_numbers


def as_in_rows(value: Any) -> Any:
    """Spell a value as rows are matched, where true is not 1. SQL gives 1.5 as a Decimal."""
    if isinstance(value, bool | date):
        return str(value).lower()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value


def inline_values(flag: str, text: str) -> list[str] | list[int]:
    """Read the text as one line of CSV."""
    check_text(flag, text)
    row = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    return as_numbers([value.strip() for value in row if value.strip()])
