"""A graph's margins and claims against the truth: python -m benchmarks.graph_margins YARDSTICK

A case is one real graph under one set of options at one epsilon. The first table gives how often
each range on the page held the real figure. The second gives the real error in whatever the page
listed as kept, and in what it did not. Both put the worst case beside the mean.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import pandas as pd

import dpsql
from benchmarks.support import print_table
from dpsql.graph.report import graph_errors, kept_traits
from dpsql.graph.report.intervals import Interval
from dpsql.graph.scores.network import Network, released_network
from dpsql.graph.scores.profile import Profile, compare
from dpsql.graph.scores.traits import compare_traits
from dpsql.graph.stored import stored_traits
from dpsql.graph.traits import Traits
from dpsql.releases.metric import Metric, relative

Options = dict[str, Any]
Found = dict[tuple[str, str], dict[str, list[Any]]]  # by unit and statistic, and then by case

WEIGHT, SIDES, LISTED = {"weight": "weight"}, {"bipartite": True}, {"public_nodes": True}
PAIRS: list[tuple[str, Options]] = [
    *((f"graphs/{name}", {}) for name in ("facebook", "gnutella", "minnesota")),
    ("kinds/school", {}),
    *(
        (name, {"method": method})
        for name in ("graphs/minnesota", "kinds/email")
        for method in ("dk-pa", "dk-grouped")
    ),
    *((f"kinds/{name}", LISTED) for name in ("school", "lastfm")),
    ("kinds/lastfm", LISTED | {"group": "country"}),
    ("kinds/school", LISTED | {"group": "class"} | WEIGHT),
    ("kinds/email", LISTED | {"group": "department", "directed": True}),
    ("kinds/email", LISTED | {"group": "department"} | SIDES),
    ("kinds/email", {"count_rows": True}),
    ("kinds/votes", {"directed": True}),
    ("kinds/bitcoin", {"directed": True} | WEIGHT),
    ("kinds/movielens", SIDES | WEIGHT),
]
NODES: list[tuple[str, Options]] = [
    *((f"kinds/{name}", {"protect": "node"}) for name in ("email", "bitcoin", "lastfm", "votes")),
    *((f"graphs/{name}", {"protect": "node"}) for name in ("facebook", "gnutella", "minnesota")),
]
ONE_SIDE: list[tuple[str, Options]] = [
    ("kinds/movielens", SIDES | WEIGHT | {"protect": "src"}),
    ("kinds/movielens", SIDES | WEIGHT | {"protect": "dst"}),
    ("kinds/bitcoin", SIDES | WEIGHT | {"protect": "src"}),
    ("kinds/votes", SIDES | {"protect": "dst", "count_rows": True}),
]
# Each unit's cases, and their epsilons.
UNITS = {"pair": (PAIRS, (0.1, 1)), "node": (NODES, (1, 4)), "side": (ONE_SIDE, (1, 4))}
DEGREES = ("degrees", "src degrees", "dst degrees", "out-degrees", "in-degrees")
CLAIMS = (*DEGREES, "group mixing", "group flows", "weight flows", "reciprocity", "weights", "dK-2")


def real_network(rows: pd.DataFrame, traits: Traits, options: Options) -> Network:
    """Built with pandas, and so apart from the code that a release reads its rows with."""
    rows = rows.assign(weight=rows["weight"] if "weight" in options else 1.0)
    ids = np.unique(rows[["src", "dst"]]) if traits.nodes is None else traits.nodes.to_numpy()
    src, dst = (pd.Index(ids).get_indexer(rows[end]) for end in ("src", "dst"))
    dst = dst + len(ids) * traits.bipartite
    if not traits.directed:
        src, dst = np.minimum(src, dst), np.maximum(src, dst)
    summed = rows["weight"][src != dst].groupby([src[src != dst], dst[src != dst]]).sum()
    ends = (summed.index.get_level_values(end).to_numpy(np.int64) for end in (0, 1))
    return Network(traits, next(ends), next(ends), summed.to_numpy(np.float64))


def trait_errors(real: Network, made: Network) -> Iterator[Metric]:
    yield from compare_traits(real, made)
    for end in ("src", "dst"):
        largest = (each.count(getattr(each, end)).max() for each in (real, made))
        yield relative(f"largest {end} degree", *largest)
    if made.traits.directed and made.traits.group:  # the page's figure is of linked pairs
        scores = compare_traits(real.undirected, made.undirected)
        yield next(score for score in scores if score.metric == "group mixing")


def outcome(interval: Interval, truth: Metric) -> tuple[bool, float]:
    """Whether it held, and its width: over the real figure for a count."""
    figure = truth.error if truth.raw is None else truth.raw
    scale = max(truth.raw or 1, 1)
    return interval.low <= figure <= interval.high, (interval.high - interval.low) / scale


def releases_of(
    file: Path, options: Options, epsilon: float, releases: int
) -> Iterator[tuple[dict[str, Interval], set[str], dict[str, Metric]]]:
    """For each release that is not empty: its page's errors, what it keeps, and the truth."""
    rows, given = pd.read_parquet(file), {"src": "src", "dst": "dst"} | options
    if "public_nodes" in options:
        given["public_nodes"] = file.with_stem(f"{file.stem}-nodes")
    with dpsql.connect(":memory:") as db:
        table, real = db.load(rows, "graph").table, None
        for _ in range(releases):
            release = db.release_graph(table, epsilon, replace=True, **given)
            if real is None:
                real = real_network(rows, stored_traits(release), options)
                real_profile = Profile(real)
            made = released_network(release)
            if len(made.src):
                truth = compare(real_profile, Profile(made))
                truth += trait_errors(replace(real, traits=made.traits), made)
                page = graph_errors(release, made)
                yield page, kept_traits(release, made), {each.metric: each for each in truth}


def by_role(statistic: str, options: Options) -> str:
    """With a side hidden, what matters is whether a figure is of that side."""
    if options.get("protect") not in ("src", "dst"):
        return statistic
    named = statistic.replace(options["protect"], "hidden")
    return named.replace("src", "other").replace("dst", "other")


def print_ranges(ranges: Found) -> None:
    table: list[list[object]] = []
    for key, cases in sorted(ranges.items()):
        held = {case: [holds for holds, _ in runs] for case, runs in cases.items()}
        worst = min(held, key=lambda case: fmean(held[case]))
        every = [holds for runs in held.values() for holds in runs]
        widths = [median(width for _, width in runs) for runs in cases.values()]
        least = "all" if all(every) else f"{sum(held[worst])} of {len(held[worst])}: {worst}"
        shown = (
            f"{width:.1%}" if width < np.inf else "one-sided"
            for width in (median(widths), max(widths))
        )
        table.append([*key, len(every), f"{fmean(every):.1%}", least, *shown])
    header = ["Unit", "Range", "Releases", "Held", "Worst case", "Median width", "Widest case"]
    print_table(header, table)


def print_claims(claims: Found) -> None:
    table: list[list[object]] = []
    for key, cases in sorted(claims.items()):
        kept = [(error, case) for case, runs in cases.items() for said, error in runs if said]
        others = [error for runs in cases.values() for said, error in runs if not said]
        if kept:
            mean, (most, case) = fmean(error for error, _ in kept), max(kept)
            rest = fmean(others) if others else ""
            table.append([*key, len(kept), mean, f"{most:.2f}: {case}", len(others), rest])
    header = ["Unit", "Claim", "Made", "Mean error", "Worst release", "Not made", "Mean error"]
    print_table(header, table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--units", nargs="*", choices=UNITS, default=UNITS)
    parser.add_argument("--releases", type=int, default=20, help="per case")
    arguments = parser.parse_args()
    ranges: Found = defaultdict(lambda: defaultdict(list))
    claims: Found = defaultdict(lambda: defaultdict(list))
    for unit in arguments.units:
        cases, epsilons = UNITS[unit]
        for (name, options), epsilon in product(cases, epsilons):
            file = arguments.yardstick / f"{name}.parquet"
            flags = (
                value if key in ("method", "protect") else key for key, value in options.items()
            )
            case = ", ".join([file.stem, *flags, f"ε {epsilon:g}"])
            found = releases_of(file, options, epsilon, arguments.releases)
            for page, kept, truth in found:
                for statistic, interval in page.items():
                    if not interval.has_margin:
                        continue
                    label = by_role(statistic, options)
                    ranges[unit, label][case].append(outcome(interval, truth[statistic]))
                for claim in truth.keys() & CLAIMS:
                    if claim != "degrees" or "bipartite" not in options:
                        result = claim in kept, truth[claim].error
                        claims[unit, by_role(claim, options)][case].append(result)
    print_ranges(ranges)
    print_claims(claims)


if __name__ == "__main__":
    main()
