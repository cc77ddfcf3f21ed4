"""How a release on public nodes shares its budget. Only noisy values and the list steer it."""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate.degrees import is_swamped
from dpsql.readings import Reading

DENSITY_SHARE = Fraction(1, 100)

# The pass tells communities apart once mean degree × its epsilon nears the first figure, and beyond
# the second gains less than the shape loses. Chosen on friendship, voting, co-authorship and
# planted graphs.
LEAST_SIGNAL, AMPLE_SIGNAL = 11, 60
MOST_COMMUNITY_SHARE = Fraction(62, 100)
LEAST_COMMUNITY_SHARE = 0.2
MISLABELLED_SHARE = 0.25  # of the edges between labels, taken to lie within a true community
INSIDE_SHARE = Fraction(2, 100)  # of that, to count the edges within the communities found

# More labels find smaller communities, but give the noise more chances to win and form more slowly.
# Their number follows the root of that signal. Chosen on friendship and planted graphs.
LABELS_PER_ROOT = 2
FEWEST_LABELS, MOST_LABELS = 6, 16

# Ranks get enough for noise of this share of a hub's degree, within a share of what is left.
RANK_PRECISION = 0.02
MOST_RANK_SHARE = Fraction(30, 100)
LEAST_RANK_SHARE = 0.1
HUB_QUANTILE = 0.99
# Labels form much sooner if hubs go first, so before that pass even rough ranks are worth more.
# Chosen on friendship graphs and on planted ones with uneven degrees.
MOST_LEADING_SHARE, LEADING_MARGIN = Fraction(40, 100), 0.5


def community_share(count: Reading, nodes: int, epsilon: Fraction) -> Fraction:
    """Zero where a typical node's edges would drown in the noise."""
    sure_edges = 0 if is_swamped(count) else count.values[0] - count.scales[0]
    signal = min(2 * sure_edges / max(nodes, 1), nodes - 1) * float(epsilon)
    if signal * MOST_COMMUNITY_SHARE < LEAST_SIGNAL:
        return Fraction(0)
    return min(MOST_COMMUNITY_SHARE, _percent(max(AMPLE_SIGNAL / signal, LEAST_COMMUNITY_SHARE)))


def label_count(degrees: Ints, nodes: int, epsilon: Fraction) -> int:
    signal = degrees.sum() / nodes * float(epsilon)
    return int(np.clip(round(LABELS_PER_ROOT * signal**0.5), FEWEST_LABELS, MOST_LABELS))


def edges_inside(reading: Reading, degrees: Ints) -> float:
    """Edges to keep within communities. Mislabelled nodes make the measured count too low."""
    inside = reading.values[0] - reading.scales[0]
    return inside + MISLABELLED_SHARE * (degrees.sum() / 2 - inside)


def rank_epsilon(degrees: Ints, nodes: int, left: Fraction, leads_pass: bool) -> Fraction:
    """Zero where noise alone would lift some node above the largest degree."""
    share, margin = (MOST_LEADING_SHARE, LEADING_MARGIN) if leads_pass else (MOST_RANK_SHARE, 1)
    most = left * share
    if len(degrees) < 2 or degrees[0] - degrees.sum() / nodes < margin * 2 / most * np.log(nodes):
        return Fraction(0)
    enough = 2 / (RANK_PRECISION * np.quantile(degrees, HUB_QUANTILE))
    return min(most, left * _percent(max(enough / left, LEAST_RANK_SHARE)))


def on_at_most(degrees: Ints, nodes: int) -> Ints:
    """Descending degrees on no more than `nodes`. The lowest take over the others' edge ends."""
    kept = degrees[:nodes].copy()
    if len(kept):
        each, rest = divmod(int(degrees[nodes:].sum()), len(kept))
        kept += each + (np.arange(len(kept)) >= len(kept) - rest)
    return np.sort(np.minimum(kept, nodes - 1))[::-1] if nodes > 1 else kept[:0]


def _percent(share: float) -> Fraction:
    return Fraction(round(100 * share), 100)
