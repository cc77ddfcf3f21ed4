"""Generated point sets of many kinds in the unit square. No real data goes into them."""

import numpy as np
from numpy.random import Generator

from dpsql.arrays import Floats, Ints


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def generate(rng: Generator, count: int) -> Floats:
    """At most `count` points: a mixture of kinds, perhaps with a coast, perhaps made blocky."""
    if rng.random() < 0.08:
        points = smooth(rng, count)
    else:
        kinds = rng.choice(len(_KINDS), rng.integers(1, 4), p=_CHANCES)
        sizes = rng.multinomial(count, rng.dirichlet(np.full(len(kinds), 0.7)))
        hubs = _hubs(rng)
        parts = [_KINDS[kind](rng, size, hubs) for kind, size in zip(kinds, sizes, strict=True)]
        points = np.vstack(parts)
        if rng.random() < 0.2:
            points = _on_streets(rng, points)
        elif rng.random() < 0.08:
            points = _at_stations(rng, points)
        if rng.random() < 0.2:
            points = _by_country(rng, points)
        if rng.random() < 0.3:
            stray = int(count * log_uniform(rng, 1e-4, 0.03))
            points[:stray] = smooth(rng, stray)
        if rng.random() < 0.5:
            points = _on_land(rng, points)
    if rng.random() < 0.4:
        points = (points - 0.5) * rng.uniform(0.3, 1, 2) + rng.uniform(0.35, 0.65, 2)
    if rng.random() < 0.25:
        side = 2 ** rng.integers(5, 9) * (1 if rng.random() < 0.75 else rng.uniform(1, 2))
        points = (np.floor(points * side) + rng.random(points.shape)) / side
    elif rng.random() < 0.06:
        side = log_uniform(rng, 100, 5000)
        points = np.round(points * side) / side
    return points[((points >= 0) & (points < 1)).all(axis=1)]


def smooth(rng: Generator, count: int) -> Floats:
    """Uniform, or a few wide bells."""
    if rng.random() < 0.45:
        return rng.random((count, 2))
    bells = rng.integers(1, 6)
    spreads = rng.uniform(0.03, 0.25, bells)
    return _scatter(rng, count, rng.uniform(0.2, 0.8, (bells, 2)), rng.random(bells), spreads)


def cascade(rng: Generator, count: int, hubs: Floats) -> Floats:
    """Clusters within clusters, of uneven weight and width."""
    sites, weights = hubs, rng.lognormal(0, 1, len(hubs))
    spreads = np.full(len(hubs), log_uniform(rng, 0.03, 0.15))
    shrink, unevenness = rng.uniform(0.35, 0.65), rng.uniform(0.3, 1.2)
    branches, sites_wanted = rng.integers(3, 7), log_uniform(rng, 3e3, 1e5)
    while len(sites) < sites_wanted:
        sites, weights, spreads = (
            np.repeat(a, branches, axis=0) for a in (sites, weights, spreads)
        )
        sites = sites + rng.normal(size=sites.shape) * spreads[:, None]
        weights = weights * rng.lognormal(0, unevenness, len(sites))
        spreads = spreads * shrink * rng.lognormal(0, 0.25, len(sites))
    return _scatter(rng, count, sites, weights, spreads * log_uniform(rng, 0.3, 2))


def towns(rng: Generator, count: int, hubs: Floats) -> Floats:
    """Towns of heavy-tailed size, made of districts, among villages."""
    number = int(log_uniform(rng, 100, 30_000))
    centres = (cascade if rng.random() < 0.4 else field)(rng, number, hubs)
    sizes = np.minimum(rng.pareto(rng.uniform(0.7, 1.3), number) + 1, number)
    radii = (sizes / sizes.sum()) ** rng.uniform(0.35, 0.5) * log_uniform(rng, 0.01, 0.1)
    town = np.repeat(np.arange(number), np.ceil(sizes / sizes.sum() * 10_000).astype(int))
    offsets = rng.normal(size=(len(town), 2)) * rng.lognormal(0, 0.5, (len(town), 1))
    districts = np.bincount(town)[town]
    weights = sizes[town] / districts * rng.lognormal(0, rng.uniform(0.2, 1), len(town))
    spreads = radii[town] / districts**0.4 * rng.uniform(0.3, 1.2)
    return _scatter(rng, count, centres[town] + offsets * radii[town, None], weights, spreads)


def field(rng: Generator, count: int, hubs: Floats) -> Floats:
    """A density whose logarithm is rough at every scale."""
    side = rng.choice([200, 300, 500])
    heights = _terrain(rng, side, rng.uniform(0.9, 1.6))
    weights = np.exp(rng.uniform(0.8, 2.8) * heights).ravel()
    sites = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side
    return _scatter(rng, count, sites, weights, np.full(len(sites), 0.5 / side))


def settlements(rng: Generator, count: int, hubs: Floats) -> Floats:
    """Built-up areas with ragged edges and a limit to their density, in thinly settled land."""
    side = rng.choice([400, 600, 900])
    heights = _terrain(rng, side, rng.uniform(0.7, 1.25))
    edge, steepness = rng.uniform(1, 2.6), log_uniform(rng, 2.5, 10)
    built = 1 / (1 + np.exp(steepness * (edge - heights))) + log_uniform(rng, 5e-4, 0.03)
    weights = (built * np.exp(rng.uniform(0.2, 1) * heights)).ravel()
    sites = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side
    return _scatter(rng, count, sites, weights, np.full(len(sites), 0.4 / side))


def streets(rng: Generator, count: int, hubs: Floats) -> Floats:
    """Straight streets of uneven traffic, mostly on a grid, busiest near the hubs."""
    number = int(log_uniform(rng, 200, 6000))
    middles = _around(rng, number, hubs)
    angles = rng.choice([0, rng.uniform(0, 0.2), rng.uniform(0, np.pi)])
    angles += np.pi / 2 * rng.integers(2, size=number)
    angles += rng.normal(size=number) * (rng.random(number) < rng.random())
    lengths = rng.lognormal(np.log(log_uniform(rng, 0.005, 0.06)), 0.7, number)
    spans = np.column_stack([np.cos(angles), np.sin(angles)]) * lengths[:, None]
    weights = lengths * rng.lognormal(0, rng.uniform(0.7, 1.8), number)
    return _along(rng, count, middles - spans / 2, spans, weights)


def traces(rng: Generator, count: int, hubs: Floats) -> Floats:
    """Winding roads that lead away from the hubs, with some stretches busier than others."""
    number, steps = int(log_uniform(rng, 10, 600)), 40
    turns = rng.normal(0, log_uniform(rng, 0.05, 0.6), (number, steps))
    angles = rng.uniform(0, 2 * np.pi, (number, 1)) + turns.cumsum(axis=1)
    strides = rng.lognormal(np.log(log_uniform(rng, 0.001, 0.008)), 0.6, (number, 1, 1))
    spans = np.stack([np.cos(angles), np.sin(angles)], axis=2) * strides
    starts = _around(rng, number, hubs)[:, None] + spans.cumsum(axis=1) - spans
    busy = rng.normal(0, 1.5, (number, 1)) + rng.normal(0, 0.2, (number, steps)).cumsum(axis=1)
    return _along(rng, count, starts.reshape(-1, 2), spans.reshape(-1, 2), np.exp(busy).ravel())


def hot_spots(rng: Generator, count: int, hubs: Floats) -> Floats:
    """Places visited again and again."""
    number = int(log_uniform(rng, 30, 30_000))
    spreads = rng.lognormal(np.log(log_uniform(rng, 1e-6, 2e-3)), 1, number)
    weights = rng.lognormal(0, rng.uniform(1, 2.2), number)
    return _scatter(rng, count, _around(rng, number, hubs), weights, spreads)


_KINDS = (cascade, towns, field, settlements, streets, traces, hot_spots)
_CHANCES = (0.16, 0.22, 0.14, 0.14, 0.13, 0.13, 0.08)


def _hubs(rng: Generator) -> Floats:
    return rng.uniform(0.1, 0.9, (int(log_uniform(rng, 1, 30)), 2))


def _around(rng: Generator, count: int, hubs: Floats) -> Floats:
    spreads = rng.lognormal(np.log(log_uniform(rng, 0.015, 0.12)), 0.7, (count, 1))
    return hubs[rng.geometric(0.25, count) % len(hubs)] + rng.normal(size=(count, 2)) * spreads


def _pick(rng: Generator, count: int, weights: Floats) -> Floats:
    return np.repeat(np.arange(len(weights)), rng.multinomial(count, weights / weights.sum()))


def _scatter(rng: Generator, count: int, sites: Floats, weights: Floats, spreads: Floats) -> Floats:
    site = _pick(rng, count, weights)
    return sites[site] + rng.normal(size=(count, 2)) * spreads[site, None]


def _along(rng: Generator, count: int, starts: Floats, spans: Floats, weights: Floats) -> Floats:
    line = _pick(rng, count, weights)
    widths = log_uniform(rng, 5e-5, 1e-3) * np.where(rng.random((count, 1)) < 0.08, 5, 1)
    return (
        starts[line] + spans[line] * rng.random((count, 1)) + rng.normal(size=(count, 2)) * widths
    )


def _terrain(rng: Generator, side: int, smoothness: float) -> Floats:
    """Standardised heights whose spectrum falls as a power of the frequency."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) + 1 / side
    heights = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(side, side))) / frequency**smoothness)
    return (heights - heights.mean()) / heights.std()


def _on_land(rng: Generator, points: Floats) -> Floats:
    side = 500
    heights = _terrain(rng, side, rng.uniform(1.5, 2))
    under = heights[*(np.floor(points * side).astype(int) % side).T]
    return points[under >= np.quantile(under[::50], rng.uniform(0.1, 0.5))]


def _nearest(rng: Generator, points: Floats, sites: Floats) -> Ints:
    """Each point's region, with ragged borders."""
    side = 256
    places = np.indices((side, side)) / side
    places += [0.02 * _terrain(rng, side, 1.8) for _ in range(2)]
    gaps = [(places[0] - x) ** 2 + (places[1] - y) ** 2 for x, y in sites]
    return np.argmin(gaps, axis=0)[*(np.floor(points * side).astype(int) % side).T]


def _by_country(rng: Generator, points: Floats) -> Floats:
    """Each country records its own share of the points."""
    countries = rng.integers(5, 60)
    shares = np.minimum(rng.lognormal(-0.5, 1.2, countries), 1)
    country = _nearest(rng, points, rng.random((countries, 2)))
    return points[rng.random(len(points)) < shares[country]]


def _on_streets(rng: Generator, points: Floats) -> Floats:
    """Most points move to a street of their district's grid, and main streets draw from afar."""
    districts, block = rng.integers(1, 8), log_uniform(rng, 0.001, 0.012)
    angles = rng.uniform(0, np.pi, districts) * rng.choice([0, 0.03, 1], districts)
    turns = np.exp(1j * angles)[_nearest(rng, points, rng.random((districts, 2)))]
    places = (points @ [1, 1j]) * turns
    across = np.where(rng.random(len(points)) < rng.uniform(0.3, 0.7), 1, 1j)
    ranks = np.minimum(rng.geometric(rng.uniform(0.35, 0.9), len(points)) - 1, 3)
    gaps, offsets = block * 2.0**ranks, (places / across).real + rng.random()
    moves = np.round(offsets / gaps) * gaps - offsets
    moves += rng.normal(0, block * log_uniform(rng, 0.01, 0.15), len(points))
    places = (places + moves * across * (rng.random(len(points)) < rng.uniform(0.8, 1.1))) / turns
    return np.column_stack([places.real, places.imag])


def _at_stations(rng: Generator, points: Floats) -> Floats:
    """Points move to stations that lie about evenly apart, some of them more popular."""
    side = int(log_uniform(rng, 25, 400))
    stations = (np.indices((side, side)).transpose(1, 2, 0) + rng.random((side, side, 2))) / side
    popularity = rng.lognormal(-0.3, 0.7, (side, side))
    columns, rows = (np.floor(points * side).astype(int) % side).T
    return stations[columns, rows][rng.random(len(points)) < popularity[columns, rows]]
