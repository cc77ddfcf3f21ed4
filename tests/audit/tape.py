"""Recording a release's random mechanisms, and forcing their answers on another release.

To audit a new mechanism, give it a hook in `Tape.running` that calls `_answer` and adds
a `Draw` to `draws`. Until then its randomness differs between runs, and so does the release.
"""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from unittest.mock import patch

import numpy as np

from dpsql.privacy import noise, randomness
from dpsql.privacy.accountant import Accountant
from dpsql.privacy.bernoulli import ONE
from dpsql.privacy.gradual import GradualNoise


class LeakError(Exception):
    """The audit's verdict on a release that breaks the promise."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason = reason


@dataclass
class Draw:
    """One call for noise, or one round of gradual noise, and the rate that it adds to each cell."""

    step: str | None
    exact: np.ndarray
    rates: np.ndarray

    def loss(self, other: "Draw") -> Fraction:
        """Σ |difference| · rate: the log of the most that any answer's probability can change."""
        changed = np.flatnonzero(self.exact != other.exact)
        terms = (abs(int(self.exact[i] - other.exact[i])) * int(self.rates[i]) for i in changed)
        return Fraction(sum(terms), ONE)


@dataclass
class Rounds:
    """All rounds of one gradual release. A cell pays for the highest level that it revealed."""

    twin: GradualNoise
    exact: dict = field(default_factory=dict)
    rates: dict = field(default_factory=dict)
    marks: dict = field(default_factory=dict)

    def rises(self, cells, exact, rates) -> np.ndarray:
        """Note a round, and return how far it takes each cell above its highest rate so far."""
        found = []
        for cell, value, rate in zip(cells.tolist(), exact.tolist(), rates, strict=True):
            if self.exact.setdefault(cell, value) != value:
                raise LeakError("rows changed", f"cell {cell} has another count in a later round")
            before = self.rates.get(cell, 0)
            self.rates[cell] = max(rate, before)
            found.append(self.rates[cell] - before)
        return np.array(found, np.int64)

    def revealed_rates(self, reveal, step, cells) -> list[int]:
        """Which levels a round reveals, without taking the mechanism's word for it.

        A twin rounds over zeros, with coins that always add noise, and with "noise" that is one
        bit for each rate. A reading then spells out its noises, and the widest names its level.
        """

        def mark(exact, rates):
            bits = [self.marks.setdefault(rate, 1 << len(self.marks)) for rate in rates.tolist()]
            assert len(self.marks) < 53, "a reading's float cannot hold this many marks"
            return exact + np.array(bits, np.int64)

        with (
            patch.object(noise, "add_noise", mark),
            patch.object(randomness, "secure_bytes", lambda size: b"\xff" * size),
        ):
            reading = reveal(self.twin, step, cells, np.zeros_like(cells))
        spelled = (reading.values / reading.resolution).astype(np.int64)
        if not spelled.all():
            raise LeakError("overspent", f"{step!r} reveals a count without noise")
        return [min(r for r, bit in self.marks.items() if bits & bit) for bits in spelled.tolist()]


class Tape:
    """One release's mechanisms. Given an `original`, it repeats that one's answers."""

    def __init__(self, seed: int, original: "Tape | None" = None) -> None:
        self._seed, self._original = seed, original
        self._real_noise, self._real_reveal = noise.add_noise, GradualNoise.reveal
        self._graduals: dict[GradualNoise, Rounds] = {}
        self._real_read, self._step = Accountant._read, None
        self._in_gradual = False
        self.calls: list[tuple[list, np.ndarray]] = []  # what is public in each, and its answer
        self.draws: list[Draw] = []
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
            patch.object(Accountant, "_read", lambda *given, **named: self._read(*given, **named)),
            patch.object(GradualNoise, "reveal", lambda *given: self._reveal(*given)),
        ):
            yield
        if self._original and len(self.calls) != len(self._original.calls):
            raise LeakError("calls differ", "the replay made fewer calls")

    def afterwards(self):
        """The same randomness for both runs, for a report's own reruns of the release."""
        return patch.object(randomness, "secure_bytes", np.random.default_rng(self._seed).bytes)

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

    def _read(self, accountant, step, *given, **named):
        """Only to learn which step the next noise belongs to."""
        with patch.object(self, "_step", step):
            return self._real_read(accountant, step, *given, **named)

    def _add_noise(self, exact, rates):
        def draw():
            noisy = self._real_noise(exact, rates)
            self.noises.append((noisy - exact, np.array(rates)))
            return noisy

        if self._in_gradual:
            return draw()
        self.draws.append(Draw(self._step, exact.copy(), np.array(rates)))
        return self._answer(["noise", exact.shape, rates.tolist()], draw)

    def _reveal(self, gradual, step, cells, exact):
        if gradual not in self._graduals:
            self._graduals[gradual] = Rounds(deepcopy(gradual))
        rounds = self._graduals[gradual]
        rates = rounds.revealed_rates(self._real_reveal, step, cells)
        self.draws.append(Draw(step, exact.copy(), rounds.rises(cells, exact, rates)))
        with patch.object(self, "_in_gradual", True):
            reading = self._real_reveal(gradual, step, cells, exact)
        public = ["gradual", cells.tolist(), rates, reading.scales.tolist()]
        return self._answer(public, lambda: reading)
