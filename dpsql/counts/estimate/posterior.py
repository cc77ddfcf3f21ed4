"""What a noisy count says, given a forecast: empirical Bayes under the Laplace noise."""

import math
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.counts import tuning
from dpsql.runtime.kernels import kernel

_NODES = 24  # of a quadrature; a shorter range of counts is summed exactly
_TABULATED = 2048  # counts whose log-gamma is looked up
_FITTED_CELLS = 2000  # in a group: enough to fit six weights
_EM_STEPS = 150
_EXACT = 0.02  # a noise scale under which a reading is the count


class Belief(NamedTuple):
    """About each count of a table."""

    mean: Floats
    variance: Floats


def posterior(noisy: Floats, scales: Floats, forecast: Floats) -> tuple[Belief, Floats]:
    """The belief, and the share of each mean that the forecast decides. Arrays are of one shape."""
    cells = [np.ascontiguousarray(a, np.float64).ravel() for a in (noisy, scales, forecast)]
    shapes = np.array(tuning.SHAPES)
    table = _log_coefficients(shapes)
    groups = np.searchsorted(tuning.GROUP_EDGES, cells[2]).astype(np.int8)
    weights = np.empty((len(tuning.GROUP_EDGES) + 1, len(shapes)))
    for group in range(len(weights)):
        members = np.flatnonzero(groups == group)
        sample = members[:: len(members) // _FITTED_CELLS + 1]
        weights[group] = _fit_weights(_evidence(*(a[sample] for a in cells), shapes, table))
    found = _mix(*cells, groups, weights, shapes, table).reshape(3, *noisy.shape)
    return Belief(found[0], found[1]), found[2]


def _fit_weights(evidence: Floats) -> Floats:
    weights = np.ones(evidence.shape[1])
    for _ in range(_EM_STEPS):
        weights = weights * ((1 / (evidence @ weights)) @ evidence) + tuning.PSEUDO_CELLS
        weights /= weights.sum()
    return weights


@kernel()
def _log_coefficients(shapes: Floats) -> Floats:
    table = np.empty((len(shapes), _TABULATED))
    for row, shape in enumerate(shapes):
        for count in range(_TABULATED):
            table[row, count] = _log_coefficient(count, shape)
    return table


@kernel()
def _log_coefficient(count: float, shape: float) -> float:
    return math.lgamma(count + shape) - math.lgamma(count + 1) - math.lgamma(shape)


@kernel(error_model="numpy")
def _component(
    noisy: float, scale: float, mean: float, shape: float, table: Floats
) -> tuple[float, float, float]:
    """∫ prior · likelihood · (count − noisy)^n for n = 0, 1, 2, under one negative binomial."""
    tail = 1 + mean / shape
    variance = mean * tail
    spread = 6 * math.sqrt(variance)
    peak = max(min(max(noisy, mean - variance / scale), mean + variance / scale), 0)
    farthest = max(noisy, 0) if 2 * tail > scale else 0  # a heavy tail outlasts the noise's
    low = math.floor(max(peak - min(spread, 8 * scale), 0))
    high = math.ceil(min(max(peak + spread, farthest) + 6 * tail, max(noisy, peak) + 8 * scale))
    start, step = -shape * math.log(tail), math.log(mean / shape / tail)
    width, left = high + 1 - low, low
    mass = first = second = 0.0
    for node in range(1, _NODES + 1):
        reach = node / _NODES if low else (node / _NODES) ** 2  # most priors peak at zero
        right = max(low + math.floor(reach * width), left + 1)
        count = (left + right - 1) / 2
        if count < _TABULATED - 1:
            coefficient = (table[int(count)] + table[int(count + 0.5)]) / 2
        else:
            coefficient = _log_coefficient(count, shape)
        gap = count - noisy
        part = (right - left) * math.exp(coefficient + start + count * step - abs(gap) / scale)
        mass, first, second = mass + part, first + part * gap, second + part * gap * gap
        left = right
        if left > high:
            break
    return mass, first, second


@kernel()
def _evidence(
    noisy: Floats, scales: Floats, forecast: Floats, shapes: Floats, table: Floats
) -> Floats:
    found = np.empty((len(noisy), len(shapes)))
    for cell in range(len(noisy)):
        for row, shape in enumerate(shapes):
            mass = _component(noisy[cell], scales[cell], forecast[cell], shape, table[row])[0]
            found[cell, row] = mass + 1e-300
    return found


@kernel(error_model="numpy")
def _mix(
    noisy: Floats,
    scales: Floats,
    forecast: Floats,
    groups: Ints,
    weights: Floats,
    shapes: Floats,
    table: Floats,
) -> Floats:
    found = np.empty((3, len(noisy)))
    strays = weights @ (1 / shapes)
    for cell in range(len(noisy)):
        value, scale, mean = noisy[cell], scales[cell], forecast[cell]
        if mean < 0.02 * scale and value < 2 * scale:  # such a reading says next to nothing
            found[:, cell] = mean, mean + mean * mean * strays[groups[cell]], 1.0
            continue
        mass = first = second = 0.0
        for row, shape in enumerate(shapes):
            parts = _component(value, scale, mean, shape, table[row])
            weight = weights[groups[cell], row]
            mass, first = mass + weight * parts[0], first + weight * parts[1]
            second += weight * parts[2]
        if scale < _EXACT or mass < 1e-250:  # or no forecast comes near it
            found[:, cell] = max(value, 0.0), 2 * scale * scale, 0.0
            continue
        shift = first / mass
        variance = max(second / mass - shift * shift, 1e-12)
        found[:, cell] = max(value + shift, 0.0), variance, max(1 - variance / (2 * scale**2), 0.0)
    return found
