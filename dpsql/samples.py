"""Invented data for the demo and the examples. The same seed gives the same data."""

import numpy as np

from dpsql.arrays import Ints


def friendships(people: int = 3000, seed: int = 0) -> Ints:
    """Pairs of people, who mostly befriend their own circle. Some are far more sociable."""
    generator = np.random.default_rng(seed)
    circle = 30
    sociability = generator.lognormal(0, 0.8, people)
    chance = sociability / sociability.sum()
    person = generator.choice(people, 12 * people, p=chance)
    in_circle = person // circle * circle + generator.integers(circle, size=len(person))
    anyone = generator.choice(people, len(person), p=chance)
    friend = np.where(generator.random(len(person)) < 0.8, in_circle % people, anyone)
    return np.column_stack([person, friend])
