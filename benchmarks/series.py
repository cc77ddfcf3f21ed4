"""Twelve monthly appends: python -m benchmarks.series YARDSTICK

It times the twelfth command against the first, each with its export, on Uber's pickups by tract and
day. Then it follows the margins of the totals over all months, on Chicago's assaults and on bikes.
"""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

import dpsql
from benchmarks.support import print_table, run_dpsql

RUNS = 3
SERIES = {
    "assaults by place and category": ("assaults-by-year-and-place", {}),
    "riders by place": ("riders-by-month", {}),
    "riders by place, `--per day`": ("riders-by-month", {"per": "day"}),
}


def month(number: int, year: int = 2019) -> str:
    return f"{year}-{number:02}-01,{year + number // 12}-{number % 12 + 1:02}-01"


def timing(tables: Path, folder: Path) -> list[object]:
    """Each month's file has April's rows, moved to that month."""
    shutil.copy(tables / "nyc-tracts.geojson", folder / "tracts.geojson")
    for number in range(1, 13):
        moved = f"time + to_days(date_diff('day', DATE '2014-04-01', DATE '2019-{number}-01')::INT)"
        rows = f"SELECT {moved} AS time, x, y FROM '{tables / 'uber-nyc.parquet'}'"
        duckdb.sql(f"COPY ({rows}) TO '{folder / f'month{number}.csv'}'")
    flags = "--epsilon 1 --protect row --x x --y y --regions tracts.geojson --key tract --time time"
    flags += " --every day --name pickups --append --out portal.duckdb"
    seconds = np.zeros((RUNS, 12))
    for run in range(RUNS):
        for file in folder.glob("*.duckdb"):
            file.unlink()
        run_dpsql("budget", "--limit", 1, "--per", "month", "--time", "time", folder=folder)
        for number in range(1, 13):
            command = "release", "counts", f"month{number}.csv", "--period", month(number)
            seconds[run, number - 1] = run_dpsql(*command, *flags.split(), folder=folder).seconds
    first, *_, last = np.median(seconds, axis=0)
    return ["2,166 tracts by day, with `--out`", first, last, last / first]


def margins(tables: Path, task: str, more: dict[str, str], releases: int) -> list[object]:
    described = json.loads((tables / "tasks.json").read_text())[task]
    options = described["options"] | more | {"every": "month", "name": "series", "append": True}
    held, growth = [], []
    with dpsql.connect(":memory:") as db:
        db.load(tables / described["file"], "rows")
        whole = options | {"period": "2019-01-01,2020-01-01", "append": False, "name": "exact"}
        whole |= {"max_points": 2**12} if "person" in options else {}
        true = _spanning(db.release_counts("rows", 10**6, **whole))[0].round()
        for _ in range(releases):
            widths = []
            for number in range(1, 13):
                series = db.release_counts("rows", 1, **options | {"period": month(number)})
                _, low, high = _spanning(series)
                widths.append((high - low)[true > 0])
            held.append(((low <= true) & (true <= high))[true > 0])
            growth.append(np.median(widths[-1] / np.maximum(widths[0], 1)))
            db.drop("series")
    by_figure = np.mean(held, axis=0)
    return [by_figure.mean(), by_figure.min(), float(np.mean(growth))]


def _spanning(release: dpsql.Release) -> np.ndarray:
    rows = release.table("totals").filter("period IS NULL").select("count, low, high")
    return np.array(rows.fetchall()).T


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--releases", type=int, default=30)
    parser.add_argument("--only", choices=["timing", "margins"])
    arguments = parser.parse_args()
    tables = arguments.yardstick.resolve() / "tables"
    if arguments.only != "margins":
        with TemporaryDirectory() as folder:
            row = timing(tables, Path(folder))
        print_table(["Series", "First append, s", "Twelfth, s", "Ratio"], [row])
    if arguments.only != "timing":
        rows = [
            [name, *margins(tables, *each, arguments.releases)] for name, each in SERIES.items()
        ]
        print_table(["Series", "Held", "Worst total", "Width, 12 months over 1"], rows)


if __name__ == "__main__":
    main()
