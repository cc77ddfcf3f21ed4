"""The figures that each row of a table of counts has: its count, its rate and its statistics."""

from dataclasses import dataclass

from dpsql.releases.release import Release
from dpsql.report.figures import clipped

MOST_STATISTICS = 12  # More would not fit across a table, or within the page's size.


@dataclass(frozen=True)
class Measure:
    column: str
    label: str
    adds: bool  # A roll-up's figure follows from those of its cells.
    is_count: bool = False  # The column `reliable` applies to it.

    @property
    def columns(self) -> tuple[str, str, str]:
        """Name its column, and those of its margin."""
        prefix = "" if self.column == "count" else f"{self.column}_"
        return self.column, f"{prefix}low", f"{prefix}high"


def counted_unit(release: Release) -> str:
    return release.about["count_unit"].replace("rows", "records")


def count_measures(release: Release) -> list[Measure]:
    """List the count, after the rate if there is one, since a page opens on its first measure."""
    unit = counted_unit(release)
    adds = release.about["parameters"].get("options", {}).get("count") != "people"
    count = Measure("count", unit, adds, is_count=True)
    if release.about["parameters"].get("options", {}).get("population") is None:
        return [count]
    return [Measure("rate", f"{unit} per 1,000 population", adds, is_count=True), count]


def statistics(release: Release) -> list[Measure]:
    return [
        Measure(name, _label(each["statistic"], each["column"]), adds=each["statistic"] == "sum")
        for name, each in release.about["parameters"].get("statistics", {}).items()
    ]


def _label(statistic: str, column: str) -> str:
    name = "Median" if statistic == "0.5 quantile" else statistic.capitalize()
    return f"{name} of {clipped(column)}"
