"""The error to expect in a graph, from releasing the release again."""

import math

from dpsql.db.catalog import own_cursor
from dpsql.graph.profile import Profile, compare, listed_ids, released_profile
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release
from dpsql.report.forecast import NoForecastError, Rerun, check_signal, runs_within

_EDGES_IN_ALL_RUNS = 600_000  # a few seconds
# The worst error in this many reruns is above the median error 15 times in 16.
_LEAST_RUNS = 4
# The reruns that each statistic needs. Degrees sum many noisy values, so one rerun is much like the
# next. dK-2, triangles and transitivity have no forecast: a synthetic graph mixes and clusters as
# the method assumes, so reruns miss most of their error on some real graphs.
_RUNS_NEEDED = {"degrees": 1} | dict.fromkeys(
    ("nodes", "edges", "largest degree", "assortativity"), _LEAST_RUNS
)


def graph_errors(release: Release, profile: Profile, rerun: Rerun) -> list[Metric]:
    """The worst error in the reruns, for the statistics that can be forecast."""
    if release.about["method"] != "smooth-dk":
        raise NoForecastError(
            "this method can change a graph too much for it to stand in for the truth"
        )
    check_signal(release)
    with rerun() as workspace, own_cursor(release.connection) as cursor:
        edges = cursor.sql(f"SELECT src, dst FROM {release.schema}.edges").arrow()
        workspace.connection.from_arrow(edges).create("stand_in")

        def run() -> list[Metric]:
            again = workspace.release_graph(
                "stand_in",
                release.about["epsilon_exact"],
                public_nodes=listed_ids(release),
                from_url="",
                method=release.about["method"],
                replace=True,
            )
            check_signal(again)
            return compare(profile, released_profile(again))

        runs = [run() for _ in range(runs_within(_EDGES_IN_ALL_RUNS, profile.edges))]
    worst = [max(items, key=lambda item: item.error) for items in zip(*runs, strict=True)]
    return [item for item in worst if len(runs) >= _RUNS_NEEDED.get(item.metric, math.inf)]
