"""What a release tells its users about its sums, means and quantiles, from noisy values."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Columns
from dpsql.counts.value_options import Asked
from dpsql.releases.notes import ReleaseWarning, WarningKind


class Coverage(NamedTuple):
    """The values that one table's margins allow for, and how many units could hide beyond them."""

    asked: Asked
    low: float
    high: float
    unseen: int
    of_totals: bool  # The range is that of a person's total, and not of one row's value.


def parameters(asked: list[Asked], coverage: list[Coverage]) -> dict[str, dict[str, object]]:
    """Describe each statistic for `about`, by the name of its column."""
    ranges = {
        name: {"covers": [each.low, each.high], "unseen": each.unseen}
        for each in coverage
        for name in each.asked.statistics
    }
    return {
        name: {"column": each.column, "statistic": statistic, **ranges.get(name, {})}
        for each in asked
        for name, statistic in each.statistics.items()
    }


def warnings(asked: list[Asked], cells: Columns) -> Iterator[ReleaseWarning]:
    if blank := [name for each in asked for name in each.statistics if np.isnan(cells[name]).all()]:
        yield ReleaseWarning(
            WarningKind.NO_VALUES,
            f"{', '.join(blank)} is NULL in every cell, since too few rows have a value for this "
            "epsilon. --dry-run shows how many do, at no cost.",
        )


def key_notes(coverage: list[Coverage], one_person: str) -> Iterator[str]:
    if not coverage:
        return
    ranges = (
        f"{f'a {one_person}’s total ' if each.of_totals else ''}{each.asked.column} from "
        f"{_rounded(each.low)} to {_rounded(each.high)}"
        for each in _one_a_column(coverage)
    )
    yield (
        f"Margins allow for {', '.join(ranges)}. Up to about "
        f"{max(each.unseen for each in coverage):,} values further out could go unseen, and a "
        "figure that they dominate can be outside its margin."
    )


def explanations(asked: list[Asked]) -> Iterator[str]:
    if asked:
        yield "A missing value is skipped in sums, means and quantiles, but its row is counted."
    if any(each.mean or each.quantiles for each in asked):
        yield (
            "A mean or quantile is NULL where there are too few rows to tell it from the noise. "
            "Its low and high still hold."
        )


def _one_a_column(coverage: list[Coverage]) -> list[Coverage]:
    """Keep a column's first table. That of its quantiles allows for about as much, or more."""
    firsts: dict[tuple[str, bool], Coverage] = {}
    for each in coverage:
        firsts.setdefault((each.asked.column, each.of_totals), each)
    return list(firsts.values())


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"
