"""dk-pa and dk-grouped: Sala et al., "Sharing Graphs using Differentially Private Graph Models".

Unlike the paper's, these use a noisy maximum degree and put noise on empty cells too.
"""

from functools import partial

import numpy as np

from dpsql.graph import measure
from dpsql.graph.estimate.repair import repair_series
from dpsql.graph.estimate.series import believable_total, consistent_series
from dpsql.graph.synthesise.exact_series import graph_with_series
from dpsql.graph.tables import SyntheticGraph
from dpsql.graph.tuning import dk_series as tuning

_OVER_THE_LIMIT = (
    "The noisy maximum degree is above this method's limit of {:,}: the "
    "edges of any node with a higher degree were left out. The smooth-dk method keeps them."
)


def dk_series(
    private: measure.Graph, generator: np.random.Generator, *, grouped: bool
) -> SyntheticGraph:
    largest = measure.largest_degree(private, private.accountant.epsilon * tuning.CAP_SHARE)
    noisy_cap = max(1, int(largest.values[0] + tuning.CAP_MARGIN * largest.scales[0]))
    cap = min(noisy_cap, tuning.DEGREE_LIMIT)
    total = believable_total(
        measure.edge_count(private, private.accountant.epsilon * tuning.EDGE_COUNT_SHARE)
    )
    cells = measure.joint_degree_series(private, private.accountant.remaining, cap, grouped=grouped)
    series = repair_series(consistent_series(cells, total))
    edges = graph_with_series(series, generator)
    # Noise alone lifts about one cell in a hundred releases this far.
    clear = cells.values[cells.values > np.log(50 * len(cells.values)) * cells.scales].sum()
    mostly_noise = bool(clear < len(edges) / 2)
    notes = (_OVER_THE_LIMIT.format(cap),) * (noisy_cap > cap)
    return SyntheticGraph(edges, {"degree_cap": cap}, notes, mostly_noise)


dk_pa = partial(dk_series, grouped=False)  # the same noise on every cell of the dK-2 series
dk_grouped = partial(dk_series, grouped=True)  # less noise on the cells between lower degrees
