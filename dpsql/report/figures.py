"""What the page shows, as text or as JSON of a bounded size."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from dpsql.arrays import Floats

Figure = dict[str, Any]  # Its "type" tells the kind's script how to draw it.

# The figures get what an outline (under 1 MB) and the text leave of the page's 10 MB.
_MOST_BYTES = 8_000_000
_LONGEST_LABEL = 160  # A longer label would crowd out its table.
_LONGEST_VALUE = 2000  # Without a limit, one value could take the page past its size.
_LARGEST_EXACT = 2**53  # A script would round a larger integer.
_MOST_DECIMALS = 300  # A higher power of ten would overflow.


def embedded(data: Any) -> str:
    """Return JSON that cannot end the script element that holds it."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def fitted(draw: Callable[[float], dict[str, Any]]) -> dict[str, Any]:
    """Return what `draw` gives at the largest share of its full detail that fits on the page."""
    detail = 1.0
    while (size := len(embedded(drawn := draw(detail)))) > _MOST_BYTES:
        detail *= 0.8 * _MOST_BYTES / size
    return drawn


def clipped(label: object, longest: int = _LONGEST_LABEL) -> str:
    """Cut out the middle of a long label, since names often differ only at one end."""
    text, half = str(label), (longest - 1) // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[-half:]}"


def distinct_labels(values: Iterable[object]) -> list[str]:
    """Clip each value, and number those that would then read alike."""
    texts = list(map(str, values))
    numbers: dict[str, dict[str, int]] = {}
    for text in texts:
        alike = numbers.setdefault(clipped(text), {})
        alike.setdefault(text, len(alike) + 1)
    return [
        label if len(numbers[label]) == 1 else f"{label} ({numbers[label][text]})"
        for text, label in zip(texts, map(clipped, texts), strict=True)
    ]


def kept_whole(value: object) -> int | str:
    """Return a key's value for the download, where a whole number stays a number."""
    if isinstance(value, int) and abs(value) < _LARGEST_EXACT:
        return value
    return clipped(value, _LONGEST_VALUE)


def listed(values: Floats) -> list[float | None]:
    """Return the shortest numbers for JSON, with None in place of those that are missing."""
    return [
        None if not math.isfinite(each) else int(each) if _is_small_integer(each) else each
        for each in values.tolist()
    ]


def _is_small_integer(value: float) -> bool:
    return value.is_integer() and abs(value) < _LARGEST_EXACT


def rounded(value: Floats, low: Floats, high: Floats, whole: bool = False) -> list[Floats]:
    """Keep two digits of each margin's width, and round its ends outwards so that it holds."""
    scale = 1.0 if whole else 10.0 ** _decimals(value, low, high)
    return [
        np.rint(value * scale) / scale,
        np.floor(low * scale) / scale,
        np.ceil(high * scale) / scale,
    ]


def _decimals(value: Floats, low: Floats, high: Floats) -> Floats:
    """A figure without a margin, or with one of no width, keeps four digits."""
    width = np.where(high > low, high - low, np.abs(value) / 100)
    return np.clip(1 - np.floor(np.log10(np.where(width > 0, width, 10))), 0, _MOST_DECIMALS)


class Shown(NamedTuple):
    """A figure and its confidence interval, as text."""

    value: str
    low: str | None
    high: str | None


def shown(figure: Sequence[float | None], whole: bool = False) -> Shown | None:
    """Write an estimate and the ends of its margin, or return None if there is no estimate."""
    value, low, high = (np.array(each, float) for each in figure)
    if np.isnan(value):
        return None
    decimals = 0 if whole else int(_decimals(value, low, high))
    estimate, *ends = (f"{each:z,.{decimals}f}" for each in rounded(value, low, high, whole))
    return Shown(estimate, *ends) if np.isfinite(high - low) else Shown(estimate, None, None)
