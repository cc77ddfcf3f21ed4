"""dk-pa and dk-grouped: Sala et al., "Sharing Graphs using Differentially Private Graph Models".

Unlike the paper's, these use a noisy maximum degree and put noise on empty cells too.
"""

from fractions import Fraction

import numpy as np

from dpsql.graph.estimate.repair import repair_series
from dpsql.graph.estimate.series import believable_total, consistent_series
from dpsql.graph.measure.raw import RawGraph
from dpsql.graph.measure.series import joint_degree_series
from dpsql.graph.measure.sizes import degree_cap, edge_count
from dpsql.graph.synthesise.exact_series import graph_with_series
from dpsql.graph.synthetic import SyntheticGraph

# The cells grow with the square of the cap: this makes 8.4 million.
DEGREE_LIMIT = 4096
# Both sizes have sensitivity 1, so small shares do. The cap gets more, as its margin adds cells
# and noise: 30 degrees at epsilon 1.
CAP_SHARE = Fraction(1, 10)
EDGE_COUNT_SHARE = Fraction(1, 50)


def dk_pa(raw: RawGraph, generator: np.random.Generator) -> SyntheticGraph:
    """The same noise on every cell of the dK-2 series."""
    return _from_noisy_series(raw, generator, grouped=False)


def dk_grouped(raw: RawGraph, generator: np.random.Generator) -> SyntheticGraph:
    """Less noise on the cells between lower degrees."""
    return _from_noisy_series(raw, generator, grouped=True)


def _from_noisy_series(
    raw: RawGraph, generator: np.random.Generator, *, grouped: bool
) -> SyntheticGraph:
    noisy_cap = degree_cap(raw, raw.meter.epsilon * CAP_SHARE)
    cap = min(noisy_cap, DEGREE_LIMIT)
    total = believable_total(edge_count(raw, raw.meter.epsilon * EDGE_COUNT_SHARE))
    cells = joint_degree_series(raw, raw.meter.remaining, cap, grouped=grouped)
    series = repair_series(consistent_series(cells, total))
    edges = graph_with_series(series, generator)
    # Noise alone lifts about one cell in a hundred releases this far.
    clear = cells.values[cells.values > np.log(50 * len(cells.values)) * cells.scales].sum()
    mostly_noise = bool(clear < len(edges) / 2)
    return SyntheticGraph(edges, {"degree_cap": cap}, _limit_notes(noisy_cap), mostly_noise)


def _limit_notes(noisy_cap: int) -> tuple[str, ...]:
    if noisy_cap <= DEGREE_LIMIT:
        return ()
    return (
        f"The noisy maximum degree is above this method's limit of {DEGREE_LIMIT:,}: the edges of"
        " any node with a higher degree were left out. The smooth-dk method keeps them.",
    )
