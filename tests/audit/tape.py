"""Recording a release's random mechanisms, and forcing their answers on another release.

To audit a new mechanism, give it a hook in `Tape.running` that calls `_answer`, and a kind of
record with a `loss`. Until then its randomness differs between runs, and so does the release.
"""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from unittest.mock import patch

import numpy as np

from dpsql.privacy import noise, randomness
from dpsql.privacy.coins import ONE
from dpsql.privacy.ladder import Ladder


class LeakError(Exception):
    """The audit's verdict on a release that breaks the promise."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason


def weighted_distance(first, second, rates) -> Fraction:
    """Σ |difference| · rate: the log of the most that any answer's probability can change."""
    changed = np.flatnonzero(np.not_equal(first, second))
    return Fraction(sum(abs(int(first[i]) - int(second[i])) * int(rates[i]) for i in changed), ONE)


@dataclass
class Draw:
    """One call for noise, paid for in full."""

    exact: np.ndarray
    rates: np.ndarray

    def loss(self, other: "Draw") -> Fraction:
        return weighted_distance(self.exact, other.exact, self.rates)


@dataclass
class Climbs:
    """All rounds of one ladder. A cell pays for the highest rung that it revealed."""

    twin: Ladder
    exact: dict = field(default_factory=dict)
    rates: dict = field(default_factory=dict)
    marks: dict = field(default_factory=dict)

    def note(self, cells, exact, rates) -> None:
        for cell, value, rate in zip(cells.tolist(), exact.tolist(), rates, strict=True):
            if self.exact.setdefault(cell, value) != value:
                raise LeakError("rows changed", f"cell {cell} has another count in a later round")
            self.rates[cell] = max(rate, self.rates.get(cell, 0))

    def revealed_rates(self, climb, step, cells) -> list[int]:
        """Which rungs a round reveals, without taking the ladder's word for it.

        A twin climbs over zeros, with coins that always add noise, and with "noise" that is one
        bit for each rate. A reading then spells out its noises, and the widest names its rung.
        """

        def mark(exact, rates):
            bits = [self.marks.setdefault(rate, 1 << len(self.marks)) for rate in rates.tolist()]
            assert len(self.marks) < 53, "a reading's float cannot hold this many marks"
            return exact + np.array(bits, np.int64)

        with (
            patch.object(noise, "add_noise", mark),
            patch.object(randomness, "secure_bytes", lambda size: b"\xff" * size),
        ):
            reading = climb(self.twin, step, cells, np.zeros_like(cells))
        spelled = (reading.values / reading.resolution).astype(np.int64)
        if not spelled.all():
            raise LeakError("overspent", f"{step!r} reveals a count without noise")
        return [min(r for r, bit in self.marks.items() if bits & bit) for bits in spelled.tolist()]

    def loss(self, other: "Climbs") -> Fraction:
        columns = (self.exact, other.exact, self.rates)
        return weighted_distance(*(list(column.values()) for column in columns))


class Tape:
    """One release's mechanisms. Given an `original`, it repeats that one's answers."""

    def __init__(self, seed: int, original: "Tape | None" = None) -> None:
        self._seed, self._original = seed, original
        self._real_noise, self._real_climb = noise.add_noise, Ladder.climb
        self._ladders: dict[Ladder, Climbs] = {}
        self._in_ladder = False
        self.calls: list[tuple[list, np.ndarray]] = []  # what is public in each, and its answer
        self.records: list[Draw | Climbs] = []
        self.noises: list[tuple[np.ndarray, np.ndarray]] = []  # as drawn, with their rates

    @contextmanager
    def running(self):
        """Both runs share the public generators. Secure bytes are each run's own."""
        generators = (np.random.default_rng([self._seed, 0, index]) for index in count())
        secure = np.random.default_rng([self._seed, 1, self._original is None])
        with (
            patch.object(randomness, "public_generator", lambda: next(generators)),
            patch.object(randomness, "secure_bytes", secure.bytes),
            patch.object(noise, "add_noise", self._add_noise),
            patch.object(Ladder, "climb", lambda *given: self._climb(*given)),
        ):
            yield
        if self._original and len(self.calls) != len(self._original.calls):
            raise LeakError("calls differ", "the replay made fewer calls")

    def _answer(self, public: list, draw):
        index = len(self.calls)
        if self._original is None:
            answer = draw()
        elif index < len(self._original.calls) and self._original.calls[index][0] == public:
            answer = self._original.calls[index][1]
        else:
            raise LeakError("calls differ", f"call {index} ({public[0]}) has other cells or rates")
        self.calls.append((public, answer))
        return deepcopy(answer)

    def _add_noise(self, exact, rates):
        def draw():
            noisy = self._real_noise(exact, rates)
            self.noises.append((noisy - exact, np.array(rates)))
            return noisy

        if self._in_ladder:
            return draw()
        self.records.append(Draw(exact.copy(), np.array(rates)))
        return self._answer(["noise", exact.shape, rates.tolist()], draw)

    def _climb(self, ladder, step, cells, exact):
        if ladder not in self._ladders:
            self._ladders[ladder] = Climbs(deepcopy(ladder))
            self.records.append(self._ladders[ladder])
        climbs = self._ladders[ladder]
        rates = climbs.revealed_rates(self._real_climb, step, cells)
        climbs.note(cells, exact, rates)
        with patch.object(self, "_in_ladder", True):
            reading = self._real_climb(ladder, step, cells, exact)
        public = ["ladder", cells.tolist(), rates, reading.scales.tolist()]
        return self._answer(public, lambda: reading)
