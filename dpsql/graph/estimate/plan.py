"""The choices that smooth-dk makes as it goes. Only noisy values steer them."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate.closure import TriangleModel
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.traits import Traits
from dpsql.graph.tuning import smooth_dk as tuning
from dpsql.graph.tuning import traits as of_traits
from dpsql.privacy.noisy import NoisyCounts


def degree_share(count: NoisyCounts, epsilon: Fraction) -> Fraction:
    """Choose the degrees' share. All else rests on them, so a tight budget raises it."""
    percent = np.interp(count.values[0] * float(epsilon), tuning.SIGNALS, tuning.DEGREE_PERCENTS)
    return Fraction(round(percent), 100)


def sides_share(count: NoisyCounts, epsilon: Fraction) -> Fraction:
    """Choose it for a bipartite graph, where degrees and mixing split the triangles' share."""
    degrees = degree_share(count, epsilon)
    return degrees + (1 - degrees) * (1 - tuning.SERIES_SHARE) / 2


def series_knots(degrees: Ints, epsilon: Fraction, folded: bool = True) -> Knots:
    """Space the knots an octave apart, or more finely if their cells would stand out."""
    largest = int(degrees.max(initial=1))
    ratio = max(2 ** (1 / tuning.FINE_KNOTS_PER_OCTAVE), largest ** (1 / tuning.MOST_SERIES_KNOTS))
    fine = Knots.spanning(largest, ratio, folded)
    worthwhile = degrees.sum() / 2 * float(epsilon) > tuning.FINE_CELL * len(fine.cells()[0])
    return fine if worthwhile else Knots.spanning(largest, 2.0, folded)


def triangle_knots(degrees: Ints) -> Knots:
    return Knots.spanning(int(degrees.max(initial=1)), tuning.TRIANGLE_KNOT_RATIO)


def needs_profile(model: TriangleModel, clustering: NoisyCounts | None, epsilon: Fraction) -> bool:
    """Skip the profile if the degrees are all alike, or if its cells would be mostly noise."""
    if not clustering:
        return not looks_spatial(model.classes.degrees)
    signal = model.likely_profile(clustering.values, clustering.variances) * float(epsilon)
    return signal > tuning.PROFILE_SIGNAL * len(model.knots)


def looks_spatial(degrees: Ints, level: float = 0, assortativity: float = 0) -> bool:
    """Tell whether these figures suit a road map or a mesh. Degrees alone can show a road map."""
    if len(degrees) < tuning.REACH**2 or degrees[0] > tuning.PLANE_LARGEST_DEGREE:
        return False
    if degrees.mean() < tuning.SPARSE_DEGREE and _dispersion(degrees) < -1:
        return True
    # By Euler's formula, a planar graph has a mean degree under 6. A denser graph in space shows
    # itself by neighbours of like degree, and one without them is taken for a small world.
    is_local = round(degrees.mean()) <= 6 or assortativity > tuning.CLEARLY_LOCAL
    return is_local and level > tuning.CLEARLY_LOCAL and _dispersion(degrees) < 1


def looks_like_cliques(degrees: Ints, transitivity: float, assortativity: float) -> bool:
    """Tell whether nearly every wedge is closed, and neighbours have like degrees."""
    is_alike = _dispersion(degrees) < -1 or assortativity > tuning.CLEARLY_LOCAL
    return is_alike and transitivity > tuning.CLIQUES_TRANSITIVITY


def can_be_swapped(degrees: Ints) -> bool:
    """Swaps would spoil a road map's mixing, and take too long to change a huge graph."""
    return degrees.sum() / 2 <= tuning.AFFORDABLE_EDGES and not looks_spatial(degrees)


def _dispersion(degrees: Ints) -> float:
    """Compare the degrees' variance with a random graph's: -1 is clearly less, 1 clearly more."""
    return float(degrees.var() / degrees.mean() - 1) / tuning.DISPERSION_TOLERANCE


class TraitEpsilons(NamedTuple):
    groups: Fraction
    direction: Fraction
    weights: Fraction
    flows: Fraction  # These two are for the direction and the weights between groups.
    weight_flows: Fraction


def trait_epsilons(traits: Traits, count: NoisyCounts, epsilon: Fraction) -> TraitEpsilons:
    """Divide the budget among the traits. A large graph needs less for each."""
    cells = len(traits.group_pairs[0]) if traits.group else 0
    root = max(count.values[0] * float(epsilon), 1) ** 0.5
    groups = min(of_traits.GROUP_FACTOR * cells**0.5 / root, of_traits.MOST_GROUP_SHARE)
    other = min(of_traits.TRAIT_FACTOR / root, of_traits.MOST_TRAIT_SHARE)
    shares = np.array([groups, other * traits.directed, other * traits.weighted])
    # Three traits together take no more than two can.
    most = of_traits.MOST_GROUP_SHARE + of_traits.MOST_TRAIT_SHARE
    shares /= max(1, shares.sum() / most)
    room = (most - shares.sum()) / 2
    allowed = np.clip(room, of_traits.LEAST_FLOW_SHARE, of_traits.MOST_FLOW_SHARE)
    flows = min(groups, allowed) * np.array([traits.directed, traits.weighted])
    shares[1:] -= np.maximum(flows - room, 0)  # The shape never pays for more than the limit.
    percents = np.ceil(100 * np.append(shares, flows) - 1e-9)
    return TraitEpsilons(*(epsilon * Fraction(int(percent), 100) for percent in percents))
