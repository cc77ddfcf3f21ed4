"""What the properties of a file's features say of its polygons: keys, larger zones, populations."""

import math
import re
from collections import defaultdict
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from dpsql.errors import FileError
from dpsql.sources.columns import find_column
from dpsql.sources.load.geojson import as_text

_NO_NUMBER = ("", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([,'\s])[0-9]{3}(\1[0-9]{3})*")
# 1.234 is left out: in much of Europe it is more than a thousand.
_PLAIN = re.compile(r"(?![1-9][0-9]{0,2}\.[0-9]{3}$)[0-9]+(\.[0-9]+)?")
_LEAST_POPULATION, _MOST_POPULATION = 1e-9, 1e15  # Between these, no rate or sum overflows.


class Properties:
    """The features' properties. Features that share a value of `key` are one polygon."""

    def __init__(self, path: Path, features: list[dict[str, Any]], key: str) -> None:
        self._file, self._features = path.name, features
        self._names = list(dict.fromkeys(name for each in features for name in each if name))
        if not self._names:
            raise FileError(
                f"{path.name} has no features with properties. Give each polygon a name."
            )
        self.key, values = self._column(key, "--key")
        if None in values:
            raise FileError(
                f"{path.name}, feature {values.index(None) + 1}: it has no value for {self.key!r}. "
                f"Fill it in, or give --key another of: {', '.join(self._names)}."
            )
        self.labels = _as_labels(values)  # Each feature has one.

    def larger_zones(self, name: str) -> pa.Array:
        """Return each polygon's value of a property, which is NULL if it is missing or blank."""
        name, values = self._column(name, "--within")
        labels = _as_labels([None if _is_blank(value) else value for value in values])
        zones = []
        for polygon, found in self._by_polygon(labels).items():
            first, *others = dict.fromkeys(found or [None])
            if others:
                raise FileError(
                    f"In {self._file}, {polygon!r} lies in both {first!r} and {others[0]!r}, and "
                    "--within needs one larger zone for each polygon. Correct the file, or give "
                    "--key a property that tells those parts apart."
                )
            zones.append(first)
        return self._some(pa.array(zones), name, "--within")

    def populations(self, name: str) -> pa.Array:
        """Return each polygon's population, which is the sum of its features' or else NULL."""
        name, values = self._column(name, "--population")
        numbers = [self._population(name, *each) for each in enumerate(values, 1)]
        sums = []
        for polygon, found in self._by_polygon(numbers).items():
            if len(found) > 1 and min(found) == max(found) > 0:
                raise FileError(
                    f"In {self._file}, {polygon!r} has {len(found)} features with the same "
                    f"{name!r}, so --population cannot tell if that is each one's or the whole's. "
                    "Merge them into one feature, or keep the whole's population on just one."
                )
            sums.append(math.fsum(found) if found else None)
        return self._some(pa.array(sums, pa.float64()), name, "--population")

    def _population(self, name: str, feature: int, value: Any) -> float | None:
        number = value
        if isinstance(value, str):
            text = value.strip()
            if text.lower() in _NO_NUMBER:
                return None
            if _GROUPED.fullmatch(text):
                number = Decimal(re.sub("[^0-9]", "", text))
            elif _PLAIN.fullmatch(text):
                number = Decimal(text)
        if _is_blank(number):
            return None
        is_number = type(number) in (int, float, Decimal)
        if is_number and (number == 0 or _LEAST_POPULATION <= number <= _MOST_POPULATION):
            return float(number)
        raise FileError(
            f"{self._file}, feature {feature}: its {name!r} is {value!r}, which --population "
            "cannot read as a number of people. Write it like 1234, or leave it empty."
        )

    def _column(self, name: str, flag: str) -> tuple[str, list[Any]]:
        """Return the property's name as the file spells it, and each feature's value of it."""
        name = find_column(self._names, name, flag)
        return name, [each.get(name) for each in self._features]

    def _by_polygon(self, values: list[Any]) -> dict[str | int, list[Any]]:
        """Collect each polygon's values, without the missing ones."""
        found: dict[str | int, list[Any]] = defaultdict(list)
        for label, value in zip(self.labels, values, strict=True):
            found[label] += [] if value is None else [value]
        return found

    def _some(self, values: pa.Array, name: str, flag: str) -> pa.Array:
        if values.null_count == len(values):
            raise FileError(
                f"No polygon of {self._file} has a value for {name!r}. Give {flag} another of: "
                f"{', '.join(self._names)}."
            )
        return values


def _is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def _as_labels(values: list[Any]) -> list[Any]:
    """Make all values integers, or else all text. None stays."""
    # Shapefiles often keep whole numbers in a field with decimals.
    values = [
        int(v) if type(v) is float and v.is_integer() and abs(v) < 2**53 else v for v in values
    ]
    if all(value is None or (type(value) is int and abs(value) < 2**63) for value in values):
        return values
    return [as_text(value) for value in values]
