"""Point accuracy and speed on the yardstick: python -m benchmarks.points YARDSTICK

The lead is the best published method's error over ours, so above 1 is better than every peer.
"""

import csv
import json
from itertools import product
from pathlib import Path
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory
from types import ModuleType

import duckdb
import numpy as np

import dpsql
from benchmarks.comparison import Errors, leads, parse_options, plot_errors, print_peer_wins
from benchmarks.support import print_table, run_dpsql, run_python, scorer
from dpsql.arrays import Floats
from dpsql.db.arrow import arrow_table
from dpsql.places.box import Box
from dpsql.points.options import Options

EPSILONS = (0.1, 1.0)
TIMED_SET = "gb-postcodes"
NO_BOUNDS = "refine, no bounds"
GLOBE = Box(-180, -90, 180, 90)
CITIES = {
    "uber-nyc": Box(-74.3, 40.5, -73.7, 40.95),
    "chicago-assaults": Box(-87.95, 41.6, -87.5, 42.05),
    "divvy": Box(-87.85, 41.6, -87.5, 42.1),
}


def errors_on(score: ModuleType, name: str, runs: list[str], releases: int) -> dict[str, Errors]:
    points, box = score.load(name), score.bounds(name)
    queries = score.workload(points, box)
    truth = score.truth(points, queries)
    found: dict[str, Errors] = {run: {} for run in runs}
    sizes: dict[tuple[str, str, float], int] = {}
    with dpsql.connect(":memory:") as db:
        db.load(arrow_table({"x": points[:, 0], "y": points[:, 1]}), "points")

        def error(run: str, epsilon: float) -> dict[str, float]:
            options = {} if run == NO_BOUNDS else {"method": run, "bounds": box}
            release = db.release_points(
                "points", epsilon, one_row_per_person=True, replace=True, **options
            )
            cells = release.table("cells").select(*Box._fields, "count").fetchnumpy()
            sizes.setdefault((run, name, epsilon), len(cells["count"]))
            return score.score(np.column_stack(list(cells.values())), queries, truth, len(points))

        for run in runs:
            for epsilon in EPSILONS:
                errors = [error(run, epsilon) for _ in range(releases)]
                for size in queries:
                    found[run][name, epsilon, size] = fmean(error[size] for error in errors)
    print(*(f"{run}, {name}, ε = {e:g}: {n:,} cells" for (run, _, e), n in sizes.items()), sep="\n")
    return found


def city_error(
    score: ModuleType, points: Floats, bounds: Box | None, city: Box, epsilon: float, releases: int
) -> float:
    """The mean absolute error of range counts within `city`."""
    within = points[((points >= city[:2]) & (points < city[2:])).all(axis=1)]
    queries = {"all": np.vstack(list(score.workload(within, city, 300).values()))}
    truth, errors = score.truth(points, queries)["all"], []
    with dpsql.connect(":memory:") as db:
        db.load(arrow_table({"x": points[:, 0], "y": points[:, 1]}), "points")
        for _ in range(releases):
            release = db.release_points(
                "points", epsilon, protect="row", coordinates="lonlat", bounds=bounds, replace=True
            )
            cells = release.table("cells").select(*Box._fields, "count").fetchnumpy()
            answers = score.answer(np.column_stack(list(cells.values())), queries)["all"]
            errors.append(np.abs(answers - truth).mean())
    return fmean(errors)


def print_wide_bounds(score: ModuleType, yardstick: Path, releases: int) -> None:
    """Each city in its own bounds and in wider ones, and as a tenth of the rows beside another."""
    cities = {}
    for name in CITIES:
        table = duckdb.read_parquet(str(yardstick / "tables" / f"{name}.parquet"))
        cities[name] = np.column_stack(list(table.select("x, y").fetchnumpy().values()))
    first, second, _ = CITIES
    tenth = np.random.default_rng(0).permutation(cities[second])[: len(cities[first]) // 9]
    cases = [(name, points, points, CITIES[name]) for name, points in cities.items()]
    cases.append(
        (f"{second} beside {first}", tenth, np.vstack([cities[first], tenth]), CITIES[second])
    )
    rows: list[list[object]] = []
    for (name, alone, points, city), epsilon in product(cases, EPSILONS):
        own = city_error(score, alone, city, city, epsilon, releases)
        wide = [city_error(score, points, box, city, epsilon, releases) for box in (GLOBE, None)]
        rows.append([name, f"{epsilon:g}", own, *(error / own for error in wide)])
    print_table(
        ["city", "ε", "error in own bounds", "globe, over own", "no bounds, over own"], rows
    )


def peer_errors(yardstick: Path, sizes: list[str], method: str | None = None) -> Errors:
    """One peer's errors, or the best peer's in each case."""
    best: Errors = {}
    with (yardstick / "points_peers.csv").open() as file:
        for row in csv.DictReader(file):
            for size in sizes if method in (None, row["method"]) else ():
                case = row["dataset"], float(row["eps"]), size
                best[case] = min(best.get(case, np.inf), float(row[size]))
    return best


def lead(peer: Errors, ours: Errors, names: list[str]) -> float | str:
    ratios = [ratio for case, ratio in leads(peer, ours).items() if case[0] in names]
    return geometric_mean(ratios) if {case[0] for case in ours} >= set(names) else "–"


def print_speed(file: Path, box: Box) -> None:
    width, height = (box.xmax - box.xmin) / 1024, (box.ymax - box.ymin) / 1024
    query = f"SELECT floor(x / {width}), floor(y / {height}), count(*) FROM '{file}' GROUP BY ALL"
    plain = f"import duckdb; duckdb.sql({query!r}).fetchall()"
    command = ["release", "points", file, "--epsilon", 1, "--one-row-per-person", box.flag()]
    with TemporaryDirectory() as name:
        baseline = min(run_python("-c", plain, folder=Path(name)) for _ in range(3))
        ours = min(run_dpsql(*command, "--replace", folder=Path(name)) for _ in range(4))
    print_table(
        [file.stem, "dpsql, s", "plain GROUP BY, s", "ratio"],
        [["whole command", ours.seconds, baseline.seconds, ours.seconds / baseline.seconds]],
    )


def main() -> None:
    options = parse_options(__doc__, [*Options.methods, NO_BOUNDS])
    yardstick = options.yardstick.resolve()
    score = scorer(yardstick, "points_score")
    sets = json.loads((yardstick / "points" / "datasets.json").read_text())
    full = [name for name, about in sets.items() if about["kind"] == "points"]

    ours: dict[str, Errors] = {run: {} for run in options.methods}
    for name in sets:
        wanted = [run for run in ours if run != NO_BOUNDS or name in full]
        for run, errors in errors_on(score, name, wanted, options.releases).items():
            ours[run] |= errors

    groups = {name: [name] for name in sets} | {"full resolution": full, "all": list(sets)}
    best = peer_errors(yardstick, list(score.SIZES))
    contests = [(run, best, errors) for run, errors in ours.items()]
    if "adaptive-grid" in ours:
        published = peer_errors(yardstick, list(score.SIZES), "AG")
        contests.append(("adaptive-grid, over AG", published, ours["adaptive-grid"]))
    rows = [
        [title, *(lead(peer, errors, names) for names in groups.values())]
        for title, peer, errors in contests
    ]
    print_table(["lead", *groups], rows)
    if "refine" in ours:
        print_peer_wins("refine", leads(best, ours["refine"]))
        print_wide_bounds(score, yardstick, options.releases)
    if options.plot:
        lines = {run: errors for run, errors in ours.items() if run != NO_BOUNDS}
        plot_errors(lines | {"best peer": best}, "relative error, geometric mean", options.plot)
    print_speed(yardstick / "points" / f"{TIMED_SET}.parquet", Box(*score.bounds(TIMED_SET)))


if __name__ == "__main__":
    main()
