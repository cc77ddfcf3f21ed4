"""The exact figures of a series, from the source of each append. Nothing here is private."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dpsql.arrays import Bools, Floats
from dpsql.counts.options import Options
from dpsql.counts.truth import Truth, truth_of
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release
from dpsql.sources.source import Source

Charged = tuple[Source, dict[str, str]]  # This is what one append read, and its columns by role.


def series_truth(series: Release, sources: Sequence[Charged], options: Options) -> Truth:
    """Join the appends' figures in the order of the series' rows. Unknown ones are NaN."""
    parts, gone = [], 0
    for part in _parts(series, sources, options):
        if not part.cells["count"].any():  # Its file has probably made way for a later one.
            gone += 1
            cells, totals = ({n: a * np.nan for n, a in c.items()} for c in part[1:3])
            part = part._replace(cells=cells, totals=totals)
        parts.append(part)
    spans = list(map(_spanning_rows, parts))

    def joined(columns: list[Floats], adds: bool) -> Floats:
        spanning = [column[rows] for column, rows in zip(columns, spans, strict=True)]
        by_period = (column[~rows] for column, rows in zip(columns, spans, strict=True))
        summed = np.sum(spanning, axis=0) if adds or len(parts) == 1 else spanning[0] * np.nan
        return np.concatenate([summed, *by_period])

    first, sums = parts[0], {"count", *(each.sum_name for each in options.asked)}
    by_period = (part.roll_ups[~rows] for part, rows in zip(parts, spans, strict=True))
    left_out = Metric("appends left out, with no rows now", gone, None, gone / len(parts), "share")
    return Truth(
        first.layout,
        {name: np.concatenate([part.cells[name] for part in parts]) for name in first.cells},
        {name: joined([p.totals[name] for p in parts], name in sums) for name in first.totals},
        np.concatenate([first.roll_ups[spans[0]], *by_period]),
        [left_out] if gone else [],
    )


def _parts(series: Release, sources: Sequence[Charged], options: Options) -> Iterator[Truth]:
    for append, charged in zip(series.about["parameters"]["series"], sources, strict=True):
        own = replace(options, period=append["period"], time_format=append["time_format"])
        yield truth_of(series, *charged, own)


def _spanning_rows(part: Truth) -> Bools:
    layout = part.layout
    return np.array([layout.period_axis not in each.axes for each in layout.totals])[part.roll_ups]
