"""smooth-dk under node-DP: measure projections of the graph, and undo their bias.

The steps compose sequentially, and each one's parameters depend on earlier noisy values only.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.graph import measure
from dpsql.graph.estimate.cap_plan import CapPlan, fewest_nodes, log_degree_moments, offset_share
from dpsql.graph.estimate.groups import Groups
from dpsql.graph.estimate.losses import Loss, is_doubtful
from dpsql.graph.estimate.population import Model, fit_population, targets_of
from dpsql.graph.estimate.tables import consistent
from dpsql.graph.group_mixing import NodeGroups
from dpsql.graph.methods.private_groups import built_in_groups
from dpsql.graph.methods.smooth import built
from dpsql.graph.tables import SyntheticGraph
from dpsql.graph.traits import Traits
from dpsql.graph.tuning import private_groups
from dpsql.graph.tuning import whole_nodes as tuning

_TOO_SMALL = (
    "too few nodes stood out from the noise. Hiding whole nodes takes at least {nodes:,.0f} of "
    "them at this epsilon, and several times that to be of use. Nodes that link only to a few "
    "hubs do not count."
)
_HUBS = (
    "Degrees were estimated from a copy with at most {cap:,} edges at a node. Above that only "
    "their trend was measured, and the few largest hubs are extrapolated, since they are what is "
    "hidden."
)


def smooth_dk_on_whole_nodes(
    rows: measure.Rows, traits: Traits, generator: np.random.Generator
) -> SyntheticGraph:
    private, accountant = measure.read_in_turn(rows, traits.group_values), rows.accountant
    groups, for_groups = None, Fraction(0)
    if traits.group and traits.group_values is not None:
        groups = NodeGroups(traits.group, traits.group_values, np.zeros(0, np.int64))
        for_groups = accountant.epsilon * private_groups.SHARE
    for_shape = accountant.epsilon - for_groups
    share, no_offsets = for_shape * tuning.LADDER_SHARE, np.zeros(0, np.int64)
    ladder = measure.monotone_statistics(private, "edges by cap", tuning.LADDER, no_offsets, share)
    fewest = fewest_nodes(ladder)
    if ladder.values[0] * 2 < fewest:
        accountant.forgo("the graph is empty")
        return replace(SyntheticGraph.empty(_TOO_SMALL.format(nodes=fewest)), groups=groups)

    plan = CapPlan(ladder.values, float(for_shape))
    for_tail, for_curve, for_series, *for_clustering = plan.epsilons(for_shape - share)
    caps, offsets = plan.higher_caps, plan.offsets
    tail = measure.monotone_statistics(private, "high degrees", caps, offsets, for_tail)
    bands = plan.bands(for_curve)
    curve = measure.capped_curve(private, bands, offset_share(bands), for_curve)
    model = Model(plan, bands, log_degree_moments(bands, curve))
    series = measure.capped_series(private, model.weights, for_series)
    clustering = [
        measure.capped_clustering(private, cap, epsilon)
        for cap, epsilon in zip(plan.clustering_caps, for_clustering, strict=True)
    ]

    readings = [ladder, tail, curve, series, *clustering]
    parameters = consistent("graph/consistent_population", fit_population, readings, model=model)
    targets = targets_of(model, parameters, clustering)
    if groups is None:
        graph = built(targets, Groups(), generator)
    else:
        graph = built_in_groups(private, groups, targets, plan.cap, generator)
    lost = (Loss.DEGREES,) if is_doubtful(ladder, int(ladder.values[0])) else ()
    return replace(
        graph,
        parameters=graph.parameters | {"cap": plan.cap},
        notes=(_HUBS.format(cap=plan.cap), *graph.notes),
        losses=(*lost, *graph.losses),
        mostly_noise=ladder.values[0] * 2 < tuning.MOSTLY_NOISE * fewest,
    )
