"""Groups under node-DP: count each pair of groups' edges under its own caps, and undo their bias.

The steps compose sequentially, and each one's caps depend on earlier noisy values only.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph import measure
from dpsql.graph.estimate import private_groups as estimate
from dpsql.graph.estimate.closure import Targets
from dpsql.graph.estimate.groups import Groups, balanced_order
from dpsql.graph.estimate.losses import Loss, is_faint
from dpsql.graph.group_mixing import NodeGroups
from dpsql.graph.margins.private_groups import capped_limits
from dpsql.graph.methods.smooth import built
from dpsql.graph.synthesise.group_swaps import evened
from dpsql.graph.tables import SyntheticGraph
from dpsql.graph.tuning import private_groups as tuning
from dpsql.privacy.noisy import NoisyCounts


def built_in_groups(
    private: measure.Ordered,
    listed: NodeGroups,
    targets: Targets,
    cap: int,
    generator: np.random.Generator,
) -> SyntheticGraph:
    """Spend the rest on the `listed` groups, and build a graph with them and the `targets`."""
    degrees, size = targets.classes.degrees, len(listed.labels)
    model, table, readings = _measured(private, size, degrees, cap)

    # The budget is spent, and the rest is post-processing.
    ends = table + np.diag(np.diag(table))
    labels = np.repeat(np.arange(size), model.node_counts(ends.sum(axis=1)))
    labels = labels[
        balanced_order(generator.permutation(len(labels)), degrees, labels, ends.sum(1))
    ]
    graph = built(targets, Groups(labels, ends), generator)
    by_step = {reading.step: reading for reading in private.accountant.readings}
    limits, note = capped_limits(readings, size, by_step, degrees)
    return replace(
        graph,
        edges=evened(graph.edges, labels, ends, generator),
        groups=listed._replace(of_nodes=labels),
        mixing=limits,
        notes=(note,),
        losses=(Loss.GROUP_MIXING,) if is_faint(_as_one(readings), len(graph.edges) // 2) else (),
    )


def _measured(
    private: measure.Ordered, size: int, degrees: Ints, cap: int
) -> tuple[estimate.GroupModel, Floats, list[NoisyCounts]]:
    """Return the model of the groups, their estimated table, and its final readings."""
    epsilon = private.accountant.remaining
    for_sizes = epsilon * tuning.SIZES_SHARE
    low_cap = estimate.cap_for_sizes(len(degrees), size, for_sizes, cap)
    model = estimate.GroupModel(degrees, measure.nodes_by_group(private, size, low_cap, for_sizes))
    for_across = epsilon * tuning.ACROSS_SHARE
    low_cap = estimate.cap_for_across(model.edges, for_across, cap)
    across = model.across(measure.edges_between_groups(private, low_cap, for_across), low_cap)
    guess, for_survey = model.first_guess(across[0]), epsilon * tuning.SURVEY_SHARE
    survey = _capped_table(private, model, guess, for_survey, ", roughly")
    final = _capped_table(private, model, model.fit(survey, across), private.accountant.remaining)
    return model, model.fit(survey + final, across), [reading for _, reading in final]


def _capped_table(
    private: measure.Ordered,
    model: estimate.GroupModel,
    expected: Floats,
    epsilon: Fraction,
    suffix: str = "",
) -> list[estimate.Capped]:
    """Measure the cells within groups apart, so that the many caps between add no noise there."""
    for_between, readings = epsilon * estimate.share_between(expected), []
    for where, share in (("within", epsilon - for_between), ("between", for_between)):
        if share:
            caps, step = (
                model.caps(expected, share, where == "within"),
                f"capped edges {where} groups",
            )
            readings.append((caps, measure.edges_by_groups(private, step + suffix, caps, share)))
    return readings


def _as_one(readings: list[NoisyCounts]) -> NoisyCounts:
    values, scales = np.hstack([(each.values, each.scales) for each in readings])
    return NoisyCounts("capped edges by groups", values, scales)
