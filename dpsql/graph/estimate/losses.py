"""How far noise can move a figure, and what a release could not keep because of it."""

import math
from collections.abc import Collection, Iterator
from enum import Enum

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases.notes import ReleaseWarning, WarningKind

MOST_DOUBT = 0.2  # A figure counts as lost if a larger share of it is in doubt.
CONFIDENCE = 0.95


class Loss(Enum):
    """`about.parameters.not_kept` lists these by name, in lower case."""

    WEIGHTS = "the weights, which are all NULL"
    DEGREES = "the number of nodes and their degrees"
    OTHER_SIDE = "the number of nodes on the side that is not hidden, and their degrees"
    GROUP_MIXING = "the mixing between groups"
    RECIPROCITY = "the share of mutual pairs"
    ARC_DEGREES = "the in- and out-degrees"
    RANKS = "which ids are hubs, so degrees fall on ids at random"
    RARE_IDS = "the degrees of the less popular listed ids"
    POPULARITY = "which listed ids are popular"
    DEGREE_MIXING = "which degrees are linked to which"


_TABLES = {
    "edges by groups": Loss.GROUP_MIXING,
    "smooth dK-2": Loss.DEGREE_MIXING,
    "dK-2 series": Loss.DEGREE_MIXING,
}


def faint_readings(readings: list[NoisyCounts], ties: Ints, edges: int) -> Iterator[Loss]:
    """Find the losses that an edge-DP release's measurements show. `edges` counts pairs."""
    ends = {
        "degree hooks": ties.ravel("K"),
        "src degree hooks": ties[:, 0],
        "dst degree hooks": ties[:, 1],
    }
    is_directed = any(reading.step == "mutual pairs" for reading in readings)
    for reading in readings:
        step = reading.step
        if step in _TABLES and is_faint(reading, edges):
            yield _TABLES[step]
        elif step == "mutual pairs" and is_doubtful(reading, edges):
            yield Loss.RECIPROCITY
        elif step in ends and is_doubtful(reading, np.bincount(ends[step]).clip(0, 1).sum()):
            if is_directed and step != "degree hooks":
                yield Loss.ARC_DEGREES
            else:
                yield from (Loss.DEGREES, Loss.DEGREE_MIXING)


def is_faint(table: NoisyCounts, edges: int) -> bool:
    """Tell whether under half of the edges lie in cells that stand out from the noise."""
    # Noise alone lifts about one cell in a hundred releases this far.
    clear = table.values > np.log(50 * len(table.values)) * table.scales
    return bool(table.values[clear].sum() < edges / 2)


def is_doubtful(reading: NoisyCounts, size: float) -> bool:
    """Tell whether the first cell's confidence interval is wide beside a figure of this size."""
    return noise_margin(reading.scales[:1]) > MOST_DOUBT * size


def loss_warnings(losses: Collection[Loss]) -> Iterator[ReleaseWarning]:
    if losses:
        listed = "; ".join(loss.value for loss in Loss if loss in losses)
        text = f"there is too little data at this epsilon to keep: {listed}."
        yield ReleaseWarning(WarningKind.NOT_KEPT, text)


def noise_margin(scales: Floats) -> float:
    """Give the half-width of a confidence interval for a sum of independent Laplace draws.

    It is exact for one draw, and conservative for several.
    """
    return -math.log(1 - CONFIDENCE) * float(np.linalg.norm(scales))
