"""What a graph's report shows, with the error to expect from releasing the release again."""

import math
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator

from dpsql.db.catalog import own_cursor
from dpsql.graph.profile import Profile, compare, listed_ids, released_profile
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release
from dpsql.report.forecast import NoForecastError, Rerun, check_signal, forecast, runs_within
from dpsql.report.pictures import data_url, new_figure

_ACCENT = "#2457a6"
_EDGES_IN_ALL_RUNS = 600_000  # a few seconds
# The worst error in this many reruns is above the median error 15 times in 16.
_LEAST_RUNS = 4
# The reruns that each statistic needs. Degrees sum many noisy values, so one rerun is much like the
# next. dK-2, triangles and transitivity have no forecast: a synthetic graph mixes and clusters as
# the method assumes, so reruns miss most of their error on some real graphs.
_RUNS_NEEDED = {"degrees": 1} | dict.fromkeys(
    ("nodes", "edges", "largest degree", "assortativity"), _LEAST_RUNS
)


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    profile = released_profile(release)
    contents = {"graph": profile, "empty": not profile.edges}
    if contents["empty"]:
        return contents
    return contents | {
        **forecast(lambda: graph_errors(release, profile, rerun)),
        "degree_plot": degree_plot(profile),
        "joint_degree_plot": joint_degree_plot(profile),
    }


def degree_plot(profile: Profile) -> str:
    figure, axes = new_figure()
    degrees = profile.degree_counts["degree"]
    nodes = profile.nodes_with_at_least(profile.largest_degree)[degrees - 1]
    axes.loglog(degrees, nodes, ".-", color=_ACCENT)
    axes.set(xlabel="degree", ylabel="nodes with at least this degree")
    axes.grid(alpha=0.25)
    _label_plainly(axes.xaxis, axes.yaxis)
    return data_url(figure)


def joint_degree_plot(profile: Profile) -> str:
    bands = int(2 * math.log2(profile.largest_degree)) + 1
    edges = (profile.band_shares() * profile.edges)[:bands, :bands]
    edges = edges + np.triu(edges, 1).T
    # No whole number falls in the second band, so the first takes its place.
    limits = 2 ** (np.arange(max(bands, 2) + 1) / 2)
    kept = np.flatnonzero(np.arange(bands) != 1)
    limits = np.delete(limits, 1)
    figure, axes = new_figure()
    shown = np.ma.masked_equal(edges[np.ix_(kept, kept)], 0)
    mesh = axes.pcolormesh(
        limits, limits, shown, norm=LogNorm(1, max(edges.max(), 10)), cmap="magma_r"
    )
    axes.set(xscale="log", yscale="log", xlabel="degree at one end", ylabel="degree at the other")
    _label_plainly(axes.xaxis, axes.yaxis, figure.colorbar(mesh, label="edges").ax.yaxis)
    return data_url(figure)


def _label_plainly(*log_axes: Axis) -> None:
    """100 in place of 10², and no minor labels, which collide."""
    for axis in log_axes:
        if axis.get_view_interval()[1] < 1000:
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter("{x:,.0f}")
        axis.set_minor_formatter("")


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
