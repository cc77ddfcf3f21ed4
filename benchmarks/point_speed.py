"""Point releases at scale, each beside its baseline: python -m benchmarks.point_speed"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import duckdb
import numpy as np

import dpsql
from benchmarks.support import Cost, print_table, run_dpsql, run_python
from dpsql.arrays import Columns
from dpsql.db.arrow import arrow_table
from dpsql.places.box import Box
from dpsql.points.options import Options

BOUNDS = Box(0, 0, 1, 1)
TOWNS = 5000
COUNTRYSIDE = 0.1  # the share of points that lie anywhere
SPREAD_COUNTRYSIDE = 0.9
ROWS_A_PERSON, PERSON_SPREAD = 10, 1.3  # people's activity is log-normal, with this deviation
BATCH = 2_000_000
SMALL_ROWS = 1_000_000
MEMORY_LIMIT = "2GB"
LOW_CAP = 2  # most people have more rows
PARTS = ("rows", "spread", "person", "cap", "memory", "parquet", "smartnoise", "methods")
GROUP_BY = "SELECT floor(x * 1024), floor(y * 1024), count(*) FROM {} GROUP BY ALL"


def clustered_points(rows: int, countryside: float = COUNTRYSIDE) -> Iterator[Columns]:
    """Towns of very different sizes all over the map. Rows come in no order of place or person."""
    generator = np.random.default_rng(0)
    centres, sizes = generator.random((TOWNS, 2)), 1 / np.arange(10, TOWNS + 10)
    widths = 0.06 * np.sqrt(sizes) * generator.lognormal(0, 0.5, TOWNS)
    activity = generator.lognormal(0, PERSON_SPREAD, max(rows // ROWS_A_PERSON, 1))
    people = np.repeat(np.arange(len(activity)), generator.multinomial(rows, _shares(activity)))
    generator.shuffle(people)
    for person in np.split(people, range(BATCH, rows, BATCH)):
        town = generator.choice(TOWNS, len(person), p=_shares(sizes))
        spread = np.where(generator.random(len(town)) < countryside, 1, widths[town])
        x, y = (centres[town].T + spread * generator.standard_normal((2, len(town)))) % 1
        yield {"x": x, "y": y, "person": person}


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()


def database(folder: Path, rows: int, spread: bool = False) -> Path:
    """A DuckDB file with the table `points`, made unless an earlier run left it."""
    file = folder / f"{'spread' if spread else 'points'}_{rows}.duckdb"
    if not file.exists():
        draft = file.with_suffix(".draft")
        with duckdb.connect(draft) as connection:
            connection.execute("CREATE OR REPLACE TABLE points (x DOUBLE, y DOUBLE, person BIGINT)")
            for batch in clustered_points(rows, SPREAD_COUNTRYSIDE if spread else COUNTRYSIDE):
                connection.from_arrow(arrow_table(batch)).insert_into("points")
        draft.rename(file)
    return file


class Timer:
    """Whole processes, at their fastest of several runs."""

    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder, self._repeats = folder, repeats

    def fastest(self, run: Callable[[], Cost]) -> Cost:
        return min(run() for _ in range(self._repeats))

    def release(self, file: Path, *options: str, source: object = "points") -> Cost:
        unit = () if "--person" in options else ("--protect", "row")
        command = "release", "points", source, "--db", file, "--epsilon", 1, BOUNDS.flag()
        return self.fastest(
            lambda: run_dpsql(*command, *unit, *options, "--replace", folder=self.folder)
        )

    def group_by(self, file: Path, source: str = "points") -> Cost:
        connect = f"duckdb.connect({str(file)!r}, read_only=True)"
        script = f"import duckdb; {connect}.execute({GROUP_BY.format(source)!r}).fetchnumpy()"
        return self.fastest(lambda: run_python("-c", script, folder=self.folder))


def compared(work: str, ours: Cost, baseline: str, theirs: Cost) -> list[object]:
    ratio = ours.seconds / theirs.seconds
    return [work, ours.seconds, round(ours.megabytes), baseline, theirs.seconds, ratio]


def large_rows(timer: Timer, rows: int, parts: list[str]) -> Iterator[list[object]]:
    file, size, grid = database(timer.folder, rows), f"{rows:,} rows", "1024×1024 GROUP BY"
    plain, ours = timer.group_by(file), timer.release(file)
    yield compared(size, ours, grid, plain)
    if {"person", "cap"} & set(parts):
        people = timer.release(file, "--person", "person")
        yield compared(f"{size}, `--person`", people, "without it", ours)
    if "cap" in parts:
        capped = timer.release(file, "--person", "person", "--max-points", str(LOW_CAP))
        work = f"{size}, `--person`, `--max-points {LOW_CAP}`"
        yield compared(work, capped, "no `--max-points`", people)
        yield compared(work, capped, "neither", ours)
    if "memory" in parts:
        with patch.dict(os.environ, DPSQL_MEMORY_LIMIT=MEMORY_LIMIT):
            yield compared(f"{size}, {MEMORY_LIMIT} limit", timer.release(file), grid, plain)
            people = timer.release(file, "--person", "person")
            yield compared(f"{size}, {MEMORY_LIMIT} limit, `--person`", people, "neither", ours)


def spread_row(timer: Timer, rows: int) -> list[object]:
    file = database(timer.folder, rows, spread=True)
    work = f"{rows:,} rows, widely spread"
    return compared(work, timer.release(file), "1024×1024 GROUP BY", timer.group_by(file))


def parquet_row(timer: Timer, rows: int) -> list[object]:
    file = database(timer.folder, rows)
    parquet = file.with_suffix(".parquet")
    if not parquet.exists():
        with duckdb.connect(file, read_only=True) as connection:
            connection.table("points").to_parquet(str(parquet))
    with TemporaryDirectory(dir=timer.folder) as scratch:
        ours = timer.release(Path(scratch, "work.duckdb"), source=parquet)
    plain = timer.group_by(file, f"'{parquet.name}'")
    return compared(f"{rows:,} rows, Parquet", ours, "that GROUP BY on the file", plain)


def smartnoise_row(timer: Timer, python: Path) -> list[object]:
    file = database(timer.folder, SMALL_ROWS)

    def release() -> Cost:
        started = time.perf_counter()
        db.release_points("points", 1, protect="row", bounds=BOUNDS, replace=True)
        return Cost(time.perf_counter() - started, 0)

    def smartnoise() -> Cost:
        script = Path(__file__).with_name("smartnoise_grid.py")
        return Cost(float(subprocess.check_output([python, script, file])), 0)

    with dpsql.connect(file) as db:
        release()  # the first call imports libraries, which the baseline's time leaves out too
        ours = timer.fastest(release)
    row = compared(
        f"{SMALL_ROWS:,} rows, in process", ours, "smartnoise-sql", timer.fastest(smartnoise)
    )
    return [*row[:2], "–", *row[3:]]


def method_rows(timer: Timer, rows: int) -> Iterator[list[object]]:
    for method in list(Options.methods)[1:]:
        small, large = (
            timer.release(database(timer.folder, size), "--method", method)
            for size in (rows // 10, rows)
        )
        yield compared(f"{rows:,} rows, {method}", large, "a tenth of the rows", small)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--folder", type=Path, help="keeps the data between runs")
    parser.add_argument("--smartnoise", type=Path, help="a Python that has smartnoise-sql")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with nullcontext(options.folder) if options.folder else TemporaryDirectory() as name:
        timer = Timer(Path(name).resolve(), options.repeats)
        timer.folder.mkdir(parents=True, exist_ok=True)
        rows: list[list[object]] = []
        if {"rows", "person", "cap", "memory"} & set(options.parts):
            rows += large_rows(timer, options.rows, options.parts)
        if "spread" in options.parts:
            rows.append(spread_row(timer, options.rows))
        if "parquet" in options.parts:
            rows.append(parquet_row(timer, options.rows))
        if "smartnoise" in options.parts and options.smartnoise:
            rows.append(smartnoise_row(timer, options.smartnoise))
        if "methods" in options.parts:
            rows += method_rows(timer, options.rows)
    print_table(["work", "dpsql, s", "peak MB", "baseline", "baseline, s", "ratio"], rows)


if __name__ == "__main__":
    main()
