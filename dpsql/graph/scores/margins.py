"""Scores for a release's confidence intervals: how many of them miss the true figure."""

from collections.abc import Iterator

from dpsql.graph.group_mixing import stored_mixing_limits
from dpsql.graph.scores.distances import share
from dpsql.graph.scores.network import Network
from dpsql.graph.scores.traits import edges_by_groups
from dpsql.graph.statistics import metric_name, stored_statistics
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release

_ROUNDING = 1e-9  # Two ways to sum the same shares differ by less than this.


def compare_margins(release: Release, true: Network, metrics: list[Metric]) -> Iterator[Metric]:
    """The other `metrics` hold the true figures. Releases of older versions have no intervals."""
    statistics = stored_statistics(release)
    if statistics is None:
        return
    real = {each.metric: each.raw or 0 for each in metrics}
    held = [
        low - _ROUNDING <= real[metric_name(name, true.traits)] <= high + _ROUNDING
        for name, _, low, high in statistics
        if low is not None and high is not None
    ]
    yield _missed("margins missed", held)
    if true.traits.group:
        edges, limits = edges_by_groups(true), stored_mixing_limits(release, true.traits)
        held = [low <= edges[cell] <= high for cell, (low, high) in limits.items()]
        yield _missed("group margins missed", held)


def _missed(name: str, held: list[bool]) -> Metric:
    return Metric(name, None, None, share(len(held) - sum(held), len(held)), "share of margins")
