"""The one source of randomness. Users cannot seed it; tests replace `secure_bytes`."""

import os

import numpy as np


def secure_bytes(count: int) -> bytes:
    return os.urandom(count)


def public_generator() -> np.random.Generator:
    """A fast generator for post-processing. It protects nothing and must never draw noise."""
    return np.random.default_rng(int.from_bytes(secure_bytes(16)))
