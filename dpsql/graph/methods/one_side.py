"""smooth-dk under node-DP for one of two sides. Its nodes are called people, and the others items.

People's degrees and the largest items' are measured directly. The rest is measured after
contribution bounding, and scaled up for the edges that the cap dropped.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph import measure
from dpsql.graph.catalogue import Catalogue
from dpsql.graph.estimate import catalogue
from dpsql.graph.estimate import one_side as estimate
from dpsql.graph.estimate.losses import MOST_DOUBT, Loss, is_doubtful, noise_margin
from dpsql.graph.methods.two_sides import link_sides, within_reach
from dpsql.graph.methods.typed import with_weights
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.tables import SyntheticGraph
from dpsql.graph.traits import Traits
from dpsql.graph.tuning import one_side as tuning
from dpsql.graph.tuning.traits import KNOT_RATIO
from dpsql.inference.activity import sizes_around

_TOO_FEW = (
    "too few {person} nodes stood out from the noise. Hiding whole nodes takes several hundred "
    "of them at epsilon 1, and more at a smaller one."
)
_CAP = (
    "Each {person} node counted for {cap:,} of its edges at most in the {item} degrees and the "
    "mixing. That kept about {kept:.0%} of the edges, and estimates were scaled up for the rest."
)
_POPULARITY = (
    "Listed ids' degrees come from a random {cap:,} edges at most of each hidden node, about "
    "{kept:.0%} of all, so they lean towards nodes with few edges. Noise may move each by about "
    "{margin:,.0f}. The leading {leading:,} were measured again, on all edges."
)
_EXTRAPOLATED = "The few largest {person} degrees are extrapolated: those nodes are what is hidden."
_WEIGHT_CAP = (
    "Weights were measured on a random {cap:,} edges at most of each {person} node, so they lean "
    "towards those of nodes with few edges."
)


def smooth_dk_hiding_a_side(
    rows: measure.Rows, traits: Traits, generator: np.random.Generator
) -> SyntheticGraph:
    private, epsilon = measure.read_people(rows, traits), rows.accountant.epsilon
    people = _people(private, traits)
    if not len(people):
        return _empty(private, traits)

    for_weights = epsilon * tuning.WEIGHT_SHARE if traits.weighted else Fraction(0)
    for_items = private.accountant.remaining - for_weights
    if traits.catalogue is None:
        graph = _with_fresh_items(private, traits, people, for_items, generator)
    else:
        listed = Catalogue(traits.other_end, traits.catalogue)
        graph = _with_listed_items(private, listed, people, for_items, generator)
    if graph is None:
        return _empty(private, traits)
    edges, names = graph.edges, {"person": traits.protect, "item": traits.other_end}
    notes = (*graph.notes, _EXTRAPOLATED.format(**names))
    is_noise = len(people) * epsilon < tuning.MOSTLY_NOISE
    graph = replace(graph, notes=notes, mostly_noise=is_noise, ties=edges)
    if not traits.weighted:
        return graph

    cap, owners = estimate.weight_cap(people, for_weights), edges[:, int(traits.protect == "dst")]
    chances = np.minimum(cap / np.bincount(owners)[owners], 1)
    kept = measure.kept_graph(private, cap, for_weights)
    graph = with_weights(kept, traits, graph, np.zeros_like(owners), generator, chances)
    if graph.weights is None:
        return graph
    return replace(graph, notes=(*graph.notes, _WEIGHT_CAP.format(cap=cap, **names)))


def _with_fresh_items(
    private: measure.People,
    traits: Traits,
    people: Ints,
    epsilon: Fraction,
    generator: np.random.Generator,
) -> SyntheticGraph | None:
    """Spend `epsilon` on the items' degrees and the mixing. Return None if no item stands out."""
    whole = private.accountant.epsilon
    for_head = whole * tuning.SURVEY_SHARE
    for_kept = epsilon - for_head
    cap = estimate.degree_cap(people, for_kept)
    share = _kept_share(people, cap)
    kept = measure.kept_graph(private, cap, for_kept)

    top = measure.top_items(private, estimate.head_ranks(cap), for_head)
    head, bound = estimate.head_degrees(top, len(people))
    limits = estimate.band_limits(bound * share, estimate.signal(people, cap, for_kept))
    for_bands = kept.accountant.remaining - _for_mixing(people, cap, whole) / cap
    bands = measure.degree_bands(kept, traits.other_end, limits, for_bands)
    items = estimate.item_degrees(head, bound, bands, share, people.sum())
    if not len(items):
        return None
    # Items that lost every edge to the cap are not seen at all, and noise may hide rare ones.
    is_unseen = 1 - share > MOST_DOUBT or is_doubtful(bands, len(items))
    return SyntheticGraph(
        _linked(kept, [people, items] if traits.protect == "src" else [items, people], generator),
        {"layout": "two sides", "cap": cap},
        (_CAP.format(cap=cap, kept=share, person=traits.protect, item=traits.other_end),),
        losses=(Loss.OTHER_SIDE,) if is_unseen else (),
    )


def _with_listed_items(
    private: measure.People,
    listed: Catalogue,
    people: Ints,
    epsilon: Fraction,
    generator: np.random.Generator,
) -> SyntheticGraph | None:
    """Spend `epsilon` on each listed item's degree, on the leading ones' again, and on mixing."""
    whole, size = private.accountant.epsilon, len(listed.ids)
    if not size:
        return None
    for_leading, high_cap = whole * tuning.LEADING_SHARE, estimate.degree_cap(people, epsilon)
    for_mixing = _for_mixing(people, high_cap, whole)
    for_all = epsilon - for_leading - for_mixing
    cap = catalogue.item_cap(people, size, for_all)
    capped, share = measure.capped_items(private, size, cap, for_all), _kept_share(people, cap)
    first = catalogue.posterior_means(capped) / share
    again = measure.chosen_items(private, catalogue.leading(first, for_leading), for_leading)
    degrees = catalogue.item_degrees(first, capped.variances[0] / share**2, again, people)
    places = np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees)]
    if not len(places):
        return None

    order = 1 if listed.end == "dst" else -1
    kept = measure.kept_graph(private, high_cap, for_mixing)
    edges = np.sort(_linked(kept, [people, degrees[places]][::order], generator), axis=1)
    nodes = np.concatenate([size + np.arange(len(people)), places][::order])
    margin = noise_margin(capped.scales[:1]) / share
    return SyntheticGraph(
        nodes[edges],
        {"layout": "two sides", "cap": cap},
        (_POPULARITY.format(cap=cap, kept=share, margin=margin, leading=len(again.values)),),
        losses=_lost_in_noise(degrees[places], margin),
        catalogue=listed,
    )


def _lost_in_noise(degrees: Ints, margin: float) -> tuple[Loss, ...]:
    """Say which of the listed ids' descending degrees this much noise may have decided."""
    if margin > degrees[0] / 2:
        return (Loss.POPULARITY,)
    return (Loss.RARE_IDS,) if margin > np.median(degrees) else ()


def _kept_share(people: Ints, cap: int) -> float:
    return float(np.minimum(people, cap).sum() / people.sum())


def _for_mixing(people: Ints, cap: int, epsilon: Fraction) -> Fraction:
    is_worthwhile = estimate.signal(people, cap, epsilon) > tuning.CLEAR_SIGNAL
    return epsilon * tuning.MIXING_SHARES[is_worthwhile]


def _linked(kept: measure.Graph, sides: list[Ints], generator: np.random.Generator) -> Ints:
    """Spend what `kept` has left on the mixing, and link two sides with these degrees."""
    sides = within_reach(sides)
    knots = Knots.spanning(max(side[0] for side in sides), KNOT_RATIO, folded=False)
    # The fit holds the true degrees, so it takes only the pattern of mixing from the kept edges.
    series = measure.smooth_series(kept, knots, kept.accountant.remaining)
    return link_sides(sides, series, knots, generator)


def _people(private: measure.People, traits: Traits) -> Ints:
    """Estimate people's descending degrees. A survey by octaves shows where to look closely."""
    epsilon, step = private.accountant.epsilon, f"{traits.protect} nodes by degree"
    share = tuning.PEOPLE_SHARE if traits.catalogue is None else tuning.LISTED_PEOPLE_SHARE
    for_survey, for_people = epsilon * tuning.SURVEY_SHARE, epsilon * share
    survey = measure.people_by_degree(private, sizes_around(1), for_survey, f"{step}, roughly")
    if not estimate.shows_people(survey):
        return np.zeros(0, dtype=np.int64)
    sizes = estimate.finer_sizes(survey, for_people)
    return estimate.people_degrees(measure.people_by_degree(private, sizes, for_people, step))


def _empty(private: measure.People, traits: Traits) -> SyntheticGraph:
    private.accountant.forgo("the graph is empty")
    listed = None if traits.catalogue is None else Catalogue(traits.other_end, traits.catalogue)
    return replace(SyntheticGraph.empty(_TOO_FEW.format(person=traits.protect)), catalogue=listed)
