"""One HTML page about a release, made from the release alone."""

import math
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from dpsql.releases.kinds import KINDS, part_of
from dpsql.releases.release import Release
from dpsql.releases.store import LARGEST_MEANINGFUL_EPSILON
from dpsql.report.forecast import Rerun
from dpsql.runtime.writing import atomically


def write_report(release: Release, to: Path, rerun: Rerun) -> None:
    """`rerun` opens an empty database, in which the method is tried on the release itself."""
    packages = KINDS[release.kind], __name__
    loader = ChoiceLoader([PackageLoader(package, "") for package in packages])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"number": _number, "percent": _percent}
    epsilon = release.about["epsilon"]
    page = environment.get_template("report.html").render(
        name=release.name,
        about=release.about,
        warnings=release.warnings,
        spending=release.spending,
        odds=math.exp(epsilon) if epsilon <= LARGEST_MEANINGFUL_EPSILON else None,
        **part_of(release.kind, "report")(release, rerun),
    )
    with atomically(to) as draft:
        draft.write_text(page, encoding="utf-8")


def _number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _percent(share: float) -> str:
    return "under 0.01%" if share < 1e-4 else f"{_number(100 * share, 2)}%"
