"""Distinguishing attacks through the public API, and the lower bound on epsilon that they prove."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from tests.audit.cases import GRAPH_METHODS, POINT_METHODS, Case, bridged_cliques, graph, points

CONFIDENCE = 0.95
_PLACE = 0.3
_REACHES = (1, 0.2, 0.05)  # of the squares counted around the target
_NOISELESS = 10**6


@dataclass(frozen=True)
class Event:
    """A score is above a threshold, as is likelier with the unit, or is not, as is without it."""

    score: int
    threshold: float
    above: bool

    def bound(self, runs: dict[bool, np.ndarray]) -> float:
        hits = {
            side: int(np.sum((scores[:, self.score] > self.threshold) == self.above))
            for side, scores in runs.items()
        }
        return epsilon_bound(hits[self.above], hits[not self.above], len(runs[True]))


def epsilon_bound(often: int, seldom: int, runs: int) -> float:
    """ln(P/Q) is at least this, by two one-sided Clopper-Pearson limits that share the risk."""
    if often <= seldom:
        return -np.inf
    risk = (1 - CONFIDENCE) / 2
    least = stats.beta.ppf(risk, often, runs - often + 1)
    most = stats.beta.isf(risk, seldom + 1, runs - seldom)
    return float(np.log(least / most))


def attack(case: Case, runs: int) -> float:
    """A lower bound on epsilon from `runs` releases of each input.

    A quarter of them choose the event, and only the others count towards the bound.
    """
    score = _graph_scorer(case) if case.kind == "graph" else _counts_near_target
    scores = {side: _observe(case, side, runs, score) for side in (False, True)}
    trial = {side: found[: runs // 4] for side, found in scores.items()}
    proof = {side: found[runs // 4 :] for side, found in scores.items()}
    return max(_best_event(trial).bound(proof), 0.0)


def _observe(case: Case, with_unit: bool, runs: int, score) -> np.ndarray:
    found = []
    for _ in range(runs):
        with case.release(with_unit) as release:
            found.append(score(release))
    return np.array(found)


def _best_event(runs: dict[bool, np.ndarray]) -> Event:
    events = []
    for score, values in enumerate(np.vstack(list(runs.values())).T):
        levels = np.unique(values)
        for threshold in np.append(levels[0] - 1, (levels[1:] + levels[:-1]) / 2):
            events += [Event(score, threshold, above) for above in (False, True)]
    return max(events, key=lambda event: event.bound(runs))


def _counts_near_target(release) -> list[float]:
    squares = [[_PLACE - reach] * 2 + [_PLACE + reach] * 2 for reach in _REACHES]
    counts = ", ".join(f"{release.name}.range_count{tuple(square)}" for square in squares)
    return list(release.connection.sql(f"SELECT {counts}").fetchall()[0])


def _graph_scorer(case: Case):
    """The likelihood ratio of the measurements, the graph's size, and whether it has the pair.

    The attacker knows both inputs, and learns their exact statistics by releasing them itself.
    """
    pair = tuple(sorted(case.unit.to_pylist()[0].values()))
    exact = []
    for with_unit in (False, True):
        with case.using(epsilon=_NOISELESS).release(with_unit) as release:
            exact.append({key: value for key, (value, _) in _measurements(release).items()})

    def score(release) -> list[float]:
        ratio = sum(
            (abs(value - exact[0].get(key, 0)) - abs(value - exact[1].get(key, 0))) / scale
            for key, (value, scale) in _measurements(release).items()
        )
        edges = release.table("edges").fetchall()
        return [ratio, len(edges), pair in edges]

    return score


def _measurements(release) -> dict[tuple, tuple]:
    columns = "statistic, key_a, key_b, value, noise_scale"
    return {row[:3]: row[3:] for row in release.table("measurements").project(columns).fetchall()}


def lone_person() -> Case:
    """Far more rows than the cap, and nobody else to hide among."""
    return points("a lone person", [], [(_PLACE, _PLACE)] * 1000, "given cap")


def targets(epsilon: float) -> list[Case]:
    """A tiny pair of inputs for each method, on which the unit changes all that it can."""
    closed = graph("closing a triangle", [(0, 1), (1, 2)], (0, 2))
    cases = [closed.using(method=method) for method in GRAPH_METHODS]
    cases.append(bridged_cliques())
    cases += [lone_person().using(method=method) for method in POINT_METHODS]
    return [case.using(epsilon=epsilon) for case in cases]
