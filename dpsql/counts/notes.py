"""What a release of counts tells its users, from public and noisy values."""

import math
from collections.abc import Iterator, Sequence

from dpsql.arrays import Columns
from dpsql.counts import tuning
from dpsql.counts.domain import Zones
from dpsql.counts.estimate.contributions import Contributions
from dpsql.counts.layout import Key
from dpsql.counts.options import Options
from dpsql.counts.times import unit_name
from dpsql.inference.activity import NO_PERSON
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases.notes import ONE_ROW_EACH, ReleaseWarning, WarningKind

# Reliable counts should hold this share of the sum. A higher one would warn of usable tables too.
_LEAST_RELIABLE = 0.1


class OnOwnTables(str):
    """A note on the tables `counts` and `totals`. A released query has neither, and omits it."""


def warnings(
    counts: Columns, left_out: NoisyCounts, mostly_noise: bool, one_row_each: bool, options: Options
) -> Iterator[ReleaseWarning]:
    if left_out.values[0] > max(counts["count"].sum(), tuning.STANDS_OUT * left_out.scales[0]):
        advice = (
            "If you did not mean that, check the spelling of listed values, or for zones the order "
            "of longitude and latitude. --dry-run shows which, at no cost."
        )
        if options.unlisted:
            advice = "Their values may be too rare to be found. --dry-run shows why, at no cost."
        yield ReleaseWarning(WarningKind.ROWS_LEFT_OUT, f"most rows were left out. {advice}")
    if _reliable_share(counts) < _LEAST_RELIABLE and not mostly_noise:
        yield ReleaseWarning(
            WarningKind.FEW_RELIABLE,
            "hardly any count is reliable, since they are small beside the noise. Use totals. "
            "Fewer or coarser keys would give larger counts.",
        )
    if one_row_each:
        yield ONE_ROW_EACH


def key_notes(
    counts: Columns,
    left_out: NoisyCounts,
    people: Contributions,
    options: Options,
    has_keys: bool,
    found: str,
) -> Iterator[str]:
    """Say what the margins cover, and what was left out. `found` is about any unlisted keys."""
    things = "events" if options.count_column else "rows"
    if has_keys:
        margins = (
            f"{counts['reliable'].sum():,} of the {len(counts['count']):,} counts are reliable, "
            f"with {_reliable_share(counts):.0%} of the sum."
        )
    else:
        count, low, high = (counts[name][0] for name in ("count", "low", "high"))
        margins = (
            f"There are about {count:,.0f} {options.count_unit}, probably {math.floor(low):,} to "
            f"{math.ceil(high):,}."
        )
    if people.unseen_people:
        rows = "cells" if options.distinct else things
        margins += (
            f" {busier_people(people.bounds[-1], people.unseen_people, rows, options.people)}"
        )
    yield OnOwnTables(margins)
    if not has_keys:
        return
    outside = (
        f"{'About' if options.person is None else 'At least'} {max(left_out.values[0], 0):,.0f} "
        f"{options.people if options.distinct else things} (a noisy count, give or take "
        f"{3 * left_out.scales[0]:,.0f}) fell outside the keys."
    )
    if found:
        yield found
    yield OnOwnTables(outside)


def busier_people(bound: int, unseen: int, rows: str, people: str = "people") -> str:
    everyone = "everyone" if people == "people" else f"all {people}"
    return (
        f"Margins cover {everyone} with up to {bound:,} {rows if bound > 1 else rows[:-1]}. Up to "
        f"{unseen:,} busier {people} could go unseen, and a figure that they dominate can be far "
        "above its margin."
    )


def explanations(options: Options, has_keys: bool) -> Iterator[str]:
    share = f"{100 * options.confidence:g}%"
    yield f"Each figure's own low and high hold its true value in at least {share} of releases."
    if options.delta and not options.unlisted:
        yield "No key needed --delta, so none was spent."
    if has_keys:
        yield OnOwnTables("Margins do not add up: take roll-ups from totals.")
    if options.within:
        yield f"In totals, a row with a value for {' or '.join(options.within)} is a larger zone's."
    if options.population is not None:
        yield "Rates are per 1,000 of the population, which is public and taken to be exact."
    if options.has_flows and (options.within or options.population is not None):
        yield "A flow belongs to the larger zones and the population of its origin."
    if options.count_column:
        yield "Each of the events that a row counts has that row's keys and values."
    if options.distinct and has_keys:
        yield OnOwnTables(
            f"A {options.one_person} counts once in each cell and once in each total, so counts do "
            "not add up."
        )
    if options.person is not None:
        if has_keys:
            yield OnOwnTables(
                f"The count outside the keys leaves out {options.people} with many rows in them."
            )
        yield NO_PERSON


def part_periods(keys: Sequence[Key], options: Options) -> Iterator[str]:
    if any(key.partial is not None for key in keys):
        yield (
            f"The period starts or ends within one {unit_name(options.every[0])}, whose counts "
            "cover only that part. The column part_period marks them."
            f"{' No later append can complete them.' if options.append else ''}"
        )


def zone_notes(zones: Zones | None) -> Iterator[str]:
    """Say what the regions' file leaves out of the larger zones and the rates."""
    if zones is None:
        return
    of_all = f"of the {len(zones.names):,} regions"
    for name, labels in zones.within.items():
        if missing := labels.null_count:
            yield f"No {name} is given for {missing:,} {of_all}, whose counts are in no {name}."
    if zones.population is not None and (missing := zones.population.null_count):
        yield (
            f"No population is given for {missing:,} {of_all}. Rates of several regions include "
            "their counts, but nobody who lives there."
        )


def _reliable_share(counts: Columns) -> float:
    return float(counts["count"][counts["reliable"]].sum() / max(counts["count"].sum(), 1))
