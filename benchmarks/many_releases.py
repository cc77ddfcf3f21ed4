"""Commands on a database with many releases, against one: python -m benchmarks.many_releases"""

import argparse
import shutil
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import dpsql
from benchmarks.support import print_table, run_dpsql

COMMANDS = [
    "list",
    "show map_0",
    "budget",
    "release points visits --epsilon 1 --protect row --bounds 0,0,1,1 --name map_0 --replace",
]


def database(folder: Path, releases: int) -> Path:
    """Made unless an earlier run left it."""
    file = folder / f"releases_{releases}.duckdb"
    if not file.exists():
        draft = folder / "draft.duckdb"
        with dpsql.connect(draft) as db:
            db.sql("CREATE OR REPLACE TABLE visits AS SELECT random() x, random() y FROM range(99)")
            for number in range(len(db.list()), releases):
                options = {"protect": "row", "bounds": (0, 0, 1, 1), "name": f"map_{number}"}
                db.release_points("visits", 1, method="adaptive-grid", **options)
        shutil.move(draft, file)
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=400)
    parser.add_argument("--folder", type=Path, help="keeps the databases between runs")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with nullcontext(options.folder) if options.folder else TemporaryDirectory() as name:
        folder, rows = Path(name).resolve(), []
        folder.mkdir(parents=True, exist_ok=True)
        files = [database(folder, releases) for releases in (1, options.releases)]
        for line in COMMANDS:
            one, many = (
                min(
                    run_dpsql(*line.split(), "--db", file, folder=folder).seconds
                    for _ in range(options.repeats)
                )
                for file in files
            )
            rows.append([f"`{line.split()[0]}`", one, many, many / one])
    print_table(["Command", "1 release, s", f"{options.releases} releases, s", "Ratio"], rows)


if __name__ == "__main__":
    main()
