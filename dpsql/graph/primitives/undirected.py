"""Keys for the edges of a synthetic graph, which are the same in both directions."""

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.primitives.pairs import packed


def unordered(first: Ints, second: Ints) -> Ints:
    """Pack each pair with its lower end first, so that both orders give the same key."""
    return packed(
        np.minimum(first, second, dtype=np.int32), np.maximum(first, second, dtype=np.int32)
    )
