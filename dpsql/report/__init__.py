"""One HTML page about a release, made from the release alone."""

import base64
import hashlib
import math
import re
from datetime import datetime
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from dpsql.errors import UsageError
from dpsql.places.areas import Shapes
from dpsql.releases.kinds import KINDS, part_of
from dpsql.releases.release import Release
from dpsql.releases.store import LARGEST_MEANINGFUL_EPSILON
from dpsql.report.figures import clipped, embedded
from dpsql.report.forecast import Rerun
from dpsql.report.maps import add_outline
from dpsql.report.public_notes import public_notes
from dpsql.runtime.writing import atomically

_LONGEST_TEXT = 10_000  # A longer title or note could take the page past its size limit.
_SHARED_SCRIPTS = (
    *("base", "address", "download", "listing", "search"),
    *("colours", "geography", "viewport", "charts"),
)


def write_report(
    release: Release,
    to: Path,
    rerun: Rerun,
    title: str | None = None,
    note: str | None = None,
    outline: Shapes | None = None,
) -> None:
    """Write the page. `rerun` opens an empty database, in which the error is forecast."""
    for flag, text in (("--title", title), ("--note", note)):
        if text and len(text) > _LONGEST_TEXT:
            raise UsageError(f"{flag} is too long. Keep it to {_LONGEST_TEXT:,} characters.")
    contents = part_of(release.kind, "report")(release, rerun)
    drawn = {} if contents["empty"] else contents["drawn"]
    if outline is not None and drawn:
        add_outline(drawn, outline)
    script = _script(release.kind) if drawn.get("figures") else ""
    epsilon = release.about["epsilon"]
    page = _template(release.kind).render(
        {"steps": release.spending, "series": []} | contents,
        title=title or release.name,
        note=note or "",
        name=release.name,
        about=release.about,
        person=release.about["parameters"].get("options", {}).get("person"),
        period_unit=_period_unit(release.about["protected_unit"]),
        notes=public_notes(release),
        warnings=release.warnings,
        odds=math.exp(epsilon) if epsilon <= LARGEST_MEANINGFUL_EPSILON else None,
        sureness=lambda releases: _sureness(releases * epsilon),
        drawn=drawn | {"name": release.name},
        script=script,
        allowed=_hash_source(script) if script else "'none'",
    )
    with atomically(to) as draft:
        draft.write_bytes(page.encode(errors="replace"))


def _template(kind: str) -> Template:
    loader = ChoiceLoader([PackageLoader(package, "") for package in (KINDS[kind], __name__)])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {
        "number": _number,
        "roughly": lambda value: _number(float(f"{value:.2g}"), 2),
        "percent": _percent,
        "day": _day,
        "clipped": clipped,
        "embedded": embedded,
    }
    return environment.get_template("report.html")


def _script(kind: str) -> str:
    """Join the shared scripts and the kind's own, which define `start`."""
    package = files(KINDS[kind])
    folder = package / "report" if (package / "report").is_dir() else package
    own = sorted((file for file in folder.iterdir() if file.name.endswith(".js")), key=str)
    shared = [files(__name__) / "scripts" / f"{name}.js" for name in _SHARED_SCRIPTS]
    texts = (file.read_text("utf-8") for file in [*shared, *own])
    return "\n".join(['"use strict";', *texts, "start();"])


def _period_unit(protected_unit: str) -> str | None:
    """Return "day" if the unit is one person's rows in one day, and None for a whole person."""
    found = re.fullmatch(r"one person.s .* in one (.+)", protected_unit)
    return found[1] if found else None


def _hash_source(script: str) -> str:
    """Let this script, and no other, through the page's Content-Security-Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _sureness(epsilon: float) -> str:
    """Bound an attacker's posterior from a prior of one half. It is rounded up to stay a bound."""
    return f"{math.ceil(1000 / (1 + math.exp(-epsilon))) / 10:g}%"


def _day(time: datetime) -> str:
    return f"{time.day} {time:%B %Y}"


def _number(value: float, digits: int = 3) -> str:
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    text = f"{value:.{digits}g}"
    return f"{Decimal(text):f}" if 1e-9 < abs(value) < 1e15 else text


def _percent(share: float) -> str:
    return "under 0.01%" if share < 1e-4 else f"{_number(100 * share, 2)}%"
