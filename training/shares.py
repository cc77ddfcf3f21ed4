"""Train the network that shares counts among cells: python -m training.shares

The network's inputs include its own earlier estimates, so each stage makes new releases with the
network so far, and learns from those.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.random import Generator

from dpsql.arrays import Singles
from dpsql.points.estimate.features import EPSILONS, FEATURES
from dpsql.points.estimate.network import WEIGHTS_FILE, Network
from dpsql.points.estimate.shares import MOST_OUTPUT, Sharing, corrected, uneven_part
from training.maps import generate, log_uniform
from training.simulation import Census, Examples, examples

SEED = 0
WIDTHS = (FEATURES, 96, 64, 8)
STAGES = ((40, 2_000), (100, 6_000), (1700, 120_000))  # new maps, and steps of descent
POINTS, SIGNALS = (2e4, 5e5), (3e3, 4e5)  # a signal is points × epsilon
EXAMPLES_PER_MAP = 3000
BATCH, LEARNING_RATE, DECAY = 1024, 3e-3, 0.02

# A range count's absolute error is one cell's on top of the others', which grow as the root of the
# points nearby. So the best estimate is a mean in a crowd, and a median where all is empty.
LEAST_NOISE, NOISE_GROWTH = 0.12, 0.7  # of those others, with counts in units of 1/epsilon
UNEVENNESS_FLOOR = 3.0  # added to the count that an unevenness is relative to


def untrained(rng: Generator) -> Network:
    layers = [
        rng.normal(0, inputs**-0.5, (inputs + 1, outputs)).astype(np.float32)
        for inputs, outputs in pairwise(WIDTHS)
    ]
    layers[-1][:] = 0
    return Network(layers)


def releases(rng: Generator, network: Network, maps: int) -> list[Examples]:
    found = []
    for _ in range(maps):
        count = int(log_uniform(rng, *POINTS))
        epsilon = float(np.clip(log_uniform(rng, *SIGNALS) / count, *EPSILONS))
        census = Census(generate(rng, count))
        found.append(examples(rng, census, Sharing(network, epsilon), EXAMPLES_PER_MAP))
    return found


def gradients(network: Network, batch: Examples) -> tuple[float, list[Singles]]:
    """The mean pseudo-Huber loss of the children's counts, and the gradient by layer.

    The gradient includes a Poisson loss of the unevenness.
    """
    *inputs, outputs = network.activations(batch.features)
    shares = corrected(batch.weights, batch.reach, outputs)
    counts = shares * batch.totals
    errors = counts - batch.truth
    sizes = np.hypot(errors, LEAST_NOISE + NOISE_GROWTH * np.sqrt(batch.nearby))
    slope = errors / sizes * batch.totals
    slope = batch.reach * shares * (slope - (slope * shares).sum(axis=1, keepdims=True))
    excess = ((counts + 1) * uneven_part(outputs) - batch.unevenness) / (counts + UNEVENNESS_FLOOR)
    slope = np.hstack([slope, excess.clip(-2, 2)]) / len(errors)
    # Past the clip nothing changes, so an output would be pushed on for ever.
    slope[(np.abs(outputs) > MOST_OUTPUT) & (outputs * slope < 0)] = 0
    found = []
    for layer, values in zip(network.layers[::-1], inputs[::-1], strict=True):
        found.append(np.vstack([values.T @ slope, slope.sum(axis=0)]))
        if values is not batch.features:
            slope = (slope @ layer[:-1].T) * (values > 0)
    return float(sizes.mean()), found[::-1]


def fit(rng: Generator, network: Network, parts: list[Examples], steps: int) -> float:
    """AdamW, in place, on centred features. Returns the loss over the last tenth of the steps."""
    data = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    centre, first = data.features.mean(axis=0), network.layers[0]
    np.subtract(data.features, centre, out=data.features)
    first[-1] += centre @ first[:-1]
    means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
    losses = []
    for step in range(1, steps + 1):
        rows = rng.integers(len(data.truth), size=BATCH)
        loss, slopes = gradients(network, Examples(*(part.take(rows, axis=0) for part in data)))
        losses.append(loss)
        rate = LEARNING_RATE * min(step / 200, 1 - step / steps)
        for layer, slope, mean, square in zip(network.layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope + 1e-12 - mean)  # the small terms keep denormals out
            square += 0.005 * (slope**2 + 1e-14 - square)
            layer -= rate * (mean / np.sqrt(square / (1 - 0.995**step)) + DECAY * layer)
    first[-1] -= centre @ first[:-1]
    return float(np.mean(losses[-steps // 10 :]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE)
    output = parser.parse_args().output
    rng = np.random.default_rng(SEED)
    network = untrained(rng)
    for maps, steps in STAGES:
        loss = fit(rng, network, releases(rng, network, maps), steps)
        print(f"{maps} maps, {steps} steps: loss {loss:.3f}", flush=True)
        np.savez(output, *network.layers)


if __name__ == "__main__":
    main()
