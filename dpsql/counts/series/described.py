"""What a series says of itself as a whole: its epsilon, its parameters and its notes."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from dpsql.counts import tuning
from dpsql.counts.options import Options
from dpsql.counts.series.history import Append, calendar_unit, numbers_in, period_text
from dpsql.privacy.ledger import Charge, Ledger
from dpsql.privacy.periods import Calendar
from dpsql.publish.person_periods import always_there
from dpsql.releases.notes import WarningKind
from dpsql.releases.store import Contents

# Margins cover people with up to `contribution_bound` rows in each append.
_CAUTIOUS = {"max_points": max, "contribution_bound": min, "unseen_people": max}
_MOST_NAMED = 3  # A note names this many periods that had a warning.
_OF_ONE_APPEND = ("scale", "scale_low", "scale_high")


def series_epsilon(charges: list[Charge], options: Options) -> Fraction:
    """Return the most that the appends together cost one protected unit.

    A person may be in all of them, so their epsilons add up. A row, or a person's day, is only in
    those that touch its period, and the others compose in parallel. The ledger's own rule decides
    that, so appends that read times in different ways are added up too.
    """
    unit = calendar_unit(options.every) if options.person is None else options.per
    span = charges[-1].span
    assert span is not None
    book = Ledger(
        charges=tuple(charges), calendar=Calendar(unit, span.time_column) if unit else None
    )
    everywhere, runs = book.by_period(span.clock)
    return everywhere + max((spent for _, spent in runs), default=Fraction(0))


def counts_add_up(appends: list[Append], options: Options) -> bool:
    """Distinct units add up only if none of them can be in two appends."""
    if not options.distinct or len(appends) == 1:
        return True
    if options.per is None:
        return False
    touched = [numbers_in(options.per, each["period"]) for each in appends]
    return len(set().union(*touched)) == sum(map(len, touched))


def is_doubtful(appends: list[Append]) -> bool:
    """Tell whether much of the series is in periods where too many people could go unseen."""
    doubtful = sum(each["count"] for each in appends if each["doubtful"])
    return doubtful > tuning.RELIABLE * sum(each["count"] for each in appends)


def whole_period(appends: list[Append]) -> list[str]:
    starts, stops = zip(*(each["period"] for each in appends), strict=True)
    return [min(starts), max(stops)]


def of_series(
    latest: Contents, earlier: dict[str, Any], appends: list[Append], options: Options
) -> Contents:
    """Describe the series, given its latest append and the parameters that it had before."""
    everywhere = set.intersection(*(set(each["warnings"]) for each in appends))
    warnings = [each for each in latest.warnings if each.kind.name.lower() in everywhere]
    passing = [each.text for each in latest.warnings if each not in warnings]
    mostly_noise = WarningKind.MOSTLY_NOISE.name.lower() in everywhere
    if latest.mostly_noise and not mostly_noise:
        passing.insert(0, "the figures are mostly noise.")
    new = f"In the periods added last, {period_text(appends[-1]['period'])}"
    not_protected = latest.not_protected
    if options.per is not None:
        total = sum(
            each["epsilon"] * len(numbers_in(options.per, each["period"])) for each in appends
        )
        not_protected = always_there(options.per, f"{total:g}")
    return replace(
        latest,
        parameters=_parameters(latest.parameters, earlier, appends),
        not_protected=not_protected,
        mostly_noise=mostly_noise,
        warnings=tuple(warnings),
        key_notes=(
            _spent(appends, options),
            *_earlier_warnings(appends[:-1], everywhere),
            *(f"{new}, {text}" for text in passing),
            *(latest.key_notes if len(appends) == 1 else [f"{new}: {' '.join(latest.key_notes)}"]),
        ),
        notes=(*latest.notes, *_explanations(appends, options)),
    )


def _parameters(
    latest: dict[str, Any], earlier: dict[str, Any], appends: list[Append]
) -> dict[str, Any]:
    """Give each figure that differs between appends its most cautious value."""
    parameters = {name: value for name, value in latest.items() if name not in _OF_ONE_APPEND}
    parameters["rows_left_out"] = sum(each["rows_left_out"] for each in appends)
    for name, cautious in _CAUTIOUS.items():
        if earlier.get(name) is not None:
            parameters[name] = cautious(latest[name], earlier[name])
    if "statistics" in earlier:
        parameters["statistics"] = {
            name: _covered_by_both(own, earlier["statistics"][name])
            for name, own in latest["statistics"].items()
        }
    return parameters | {"series": appends}


def _covered_by_both(latest: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
    if not ("covers" in latest and "covers" in earlier):
        return earlier | latest
    lows, highs = zip(latest["covers"], earlier["covers"], strict=True)
    unseen = max(latest["unseen"], earlier["unseen"])
    return latest | {"covers": [max(lows), min(highs)], "unseen": unseen}


def _earlier_warnings(earlier: list[Append], everywhere: set[str]) -> Iterator[str]:
    """Those periods' figures stay, so their warnings do too."""
    for kind in (each for each in WarningKind if each.name.lower() not in everywhere):
        named = [period_text(e["period"]) for e in earlier if kind.name.lower() in e["warnings"]]
        if len(named) > _MOST_NAMED:
            named[_MOST_NAMED:] = [f"{len(named) - _MOST_NAMED:,} more of the parts"]
        if named:
            yield f"For {' and '.join(named)}: {kind.value}"


def _spent(appends: list[Append], options: Options) -> str:
    epsilons = [each["epsilon"] for each in appends]
    each = f"{max(epsilons):g}" if len(set(epsilons)) == 1 else f"at most {max(epsilons):g}"
    if len(appends) == 1:
        return "This starts a series, which later releases can add periods to."
    periods = sorted(each["period"] for each in appends)
    has_gaps = any(a[1] != b[0] for a, b in pairwise(periods))
    note = (
        f"The series covers {period_text(whole_period(appends))}{', with gaps' if has_gaps else ''}"
        f". It was released in {len(appends):,} parts, with epsilon {each} for each."
    )
    if options.person is not None and options.per is None:
        note += " Those add up for a person who is in them all."
    if options.one_row_per_person:
        note += " A person is hidden only if they have one row in all of them together."
    return note


def _explanations(appends: list[Append], options: Options) -> Iterator[str]:
    yield "A period's figures never change. Totals over all periods grow with the series."
    if not counts_add_up(appends, options):
        yield f"Distinct {options.people} cannot be added up, so totals over all periods are NULL."
    if len(appends) > 1 and any(each.sum for each in options.asked):
        yield "A sum over all periods is NULL if any period had too few rows to give its own."
    if len(appends) > 1 and any(each.mean or each.quantiles for each in options.asked):
        yield "Means and quantiles are given by period, and are NULL in totals over all periods."
