"""What the network sees of a family, which is a cell and its four children.

Counts appear as ratios to the cell's own or to the noise, so one network serves every scale.
Each family is turned so that its mass leans the same way, so it serves every direction too.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Floats, Ints, Singles
from dpsql.points.estimate.surroundings import CENTRE, Surroundings
from dpsql.points.estimate.tree import Pooled
from dpsql.runtime.kernels import kernel

# Squares of features, each listed column by column, and then those that have no direction.
_SIDES = (3, 3, 4, 4, 2, 2, 2, 2, 2)
_NEIGHBOURS, _KNOWN, _PATCH, _GRANDCHILDREN, _CHILDREN = 0, 9, 18, 34, 50
_WHOLE = sum(side**2 for side in _SIDES)
FEATURES = _WHOLE + 8

# Features stay within the range seen in training.
_LARGEST = 1000.0
EPSILONS = (0.02, 10.0)


class Families(NamedTuple):
    """The cells of one depth whose counts are to be shared."""

    cells: Ints
    around: Surroundings
    first_child: Ints  # in the tree, or -1 if the children were never read
    guessed: Ints  # how many levels the cell lies below the last reading


class View(NamedTuple):
    """A row per family, with the children in their turned order."""

    features: Singles
    fitted: Floats  # least-squares counts, or equal ones if nothing was read
    deviations: Floats  # of the readings, or 0
    order: Ints  # which child is in each column


def describe(families: Families, pooled: Pooled, epsilon: float) -> View:
    counts, rows = families.around
    epsilon = min(epsilon, EPSILONS[1])
    fitted, deviations = np.zeros((2, len(counts), 4))
    roughness = _fit(counts, families.first_child, *pooled[:2], 1 / epsilon, fitted, deviations)
    features, turns = np.empty((len(counts), FEATURES), np.float32), np.empty(len(counts), np.int64)
    _fill(
        counts, rows, families.first_child, *pooled, fitted, deviations, 1 / epsilon, _TURNED,
        features, turns,
    )  # fmt: skip
    features[:, -4] = np.minimum(families.guessed, 3)
    features[:, -3:] = math.log(max(epsilon, EPSILONS[0])), *roughness
    np.arcsinh(features.clip(-_LARGEST, _LARGEST, out=features), out=features)
    order = (_TURNED[:, _CHILDREN : _CHILDREN + 4] - _CHILDREN)[turns]
    picks = order + 4 * np.arange(len(order))[:, None]
    return View(features, fitted.take(picks), deviations.take(picks), order)


def _turned(flip_x: bool, flip_y: bool, swap: bool) -> Ints:
    """Where each feature comes from under one of the square's eight symmetries."""
    sources, start = np.arange(FEATURES), 0
    for side in _SIDES:
        square = sources[start : start + side**2].reshape(side, side)
        flipped = square[:: -1 if flip_x else 1, :: -1 if flip_y else 1].copy()
        square[:] = flipped.T if swap else flipped
        start += side**2
    return sources


_TURNED = np.array([_turned(*turn) for turn in product((False, True), repeat=3)])


@kernel(error_model="numpy")
def _fit(
    counts: Floats,
    first_child: Ints,
    values: Floats,
    variances: Floats,
    unit: float,
    fitted: Floats,
    deviations: Floats,
) -> tuple[float, float]:
    """Fit the children. Returns how uneven this depth's families are, and how sure that is."""
    uneven = evidence = 0.0
    for row in range(len(counts)):
        total, first = counts[row, CENTRE], first_child[row]
        if first < 0:
            for child in range(4):
                fitted[row, child] = total / 4
            continue
        gap, noise, scatter = total, 0.0, 0.0
        for child in range(first, first + 4):
            gap -= values[child]
            noise += variances[child]
        for child in range(4):
            fitted[row, child] = values[first + child] + gap * variances[first + child] / noise
            deviations[row, child] = math.sqrt(variances[first + child])
            scatter += (fitted[row, child] - total / 4) ** 2
        scale = total**2 + 25 * noise + unit**2
        uneven += (scatter - 0.75 * (noise + total)) / scale
        evidence += total**2 / scale
    return 30 * uneven / (evidence + 1), min(evidence / 10, 3.0)


@kernel(error_model="numpy")
def _fill(
    counts: Floats,
    rows: Ints,
    first_child: Ints,
    values: Floats,
    variances: Floats,
    below: Ints,
    surprises: Floats,
    own_weights: Floats,
    fitted: Floats,
    deviations: Floats,
    unit: float,
    turned: Ints,
    features: Singles,
    turns: Ints,
) -> None:
    plain = np.empty(FEATURES)
    for row in range(len(counts)):
        for column in range(FEATURES):
            plain[column] = 0
        total, first = counts[row, CENTRE], first_child[row]
        per_count = 1 / (total / 4 + unit / 4)
        for near in range(9):
            plain[_NEIGHBOURS + near] = counts[row, near] * per_count
            holder = rows[row, near]
            plain[_KNOWN + near] = -1 if holder < 0 else 1 if first_child[holder] >= 0 else 0

        # The 4 by 4 cells of the children's size around them, and the way their mass leans.
        right = up = 0.0
        for place in range(16):
            x, y = 1 + (place >> 2), 1 + (place & 3)
            near = 3 * (x >> 1) + (y >> 1)
            holder = rows[row, near]
            count = counts[row, near] / 4 if holder < 0 else fitted[holder, 2 * (x & 1) + (y & 1)]
            plain[_PATCH + place] = 2 * count * per_count
            pull = count / (abs(count) + total + unit) * (4 if near == CENTRE else 1)
            right += pull if x > 2 else -pull
            up += pull if y > 2 else -pull

        for child in range(4 if first >= 0 else 0):
            cell, deviation = first + child, deviations[row, child]
            plain[_CHILDREN + child] = fitted[row, child] / deviation
            plain[_CHILDREN + 4 + child] = (fitted[row, child] - total / 4) / deviation / 2
            plain[_CHILDREN + 8 + child] = min(deviation / unit, 10.0)
            plain[_CHILDREN + 12 + child] = surprises[cell]
            plain[_CHILDREN + 16 + child] = own_weights[cell]
            plain[_WHOLE + 1] += (values[cell] - fitted[row, child]) / deviation
            for inner in range(4 if below[cell] >= 0 else 0):
                place = 8 * (child >> 1) + 2 * (child & 1) + 4 * (inner >> 1) + (inner & 1)
                scale = abs(values[cell]) / 8 + math.sqrt(variances[below[cell] + inner])
                plain[_GRANDCHILDREN + place] = values[below[cell] + inner] / scale
        plain[_WHOLE] = total / unit
        plain[_WHOLE + 2] = 1 if first >= 0 else 0
        plain[_WHOLE + 3] = total / unit / 100

        turn = 4 * (right < 0) + 2 * (up < 0) + (abs(right) < abs(up))
        turns[row] = turn
        for column in range(FEATURES):
            features[row, column] = plain[turned[turn, column]]
