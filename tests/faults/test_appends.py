"""A kill during an append leaves the series as it was, or with all of the new period."""

import shutil
from signal import SIGKILL

import dpsql

APPEND = (
    "release counts visits --epsilon 1 --protect row --time day --every month --by x=0,1 "
    "--name series --append --period 2024-0{0}-01,2024-0{1}-01"
)
VISITS = "SELECT i % 2 AS x, DATE '2024-01-01' + i::INT AS day FROM range(90) t(i)"


def contents(folder):
    with dpsql.connect(folder / "dpsql.duckdb") as db:
        series = db.show("series")
        assert [each["name"] for each in db.list()] == ["series"]
        tables = {name: series.table(name).fetchall() for name in series.tables}
        return tables, db.budget()["spent"]


def test_a_kill_leaves_the_series_whole(launch, tmp_path):
    start, folder = tmp_path / "start", tmp_path / "work"
    start.mkdir()
    with dpsql.connect(start / "dpsql.duckdb") as db:
        db.sql(f"CREATE TABLE visits AS {VISITS}")
    assert launch(start, APPEND.format(1, 2)).status == 0
    before, _ = contents(start)

    def append(**fault):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(start, folder)
        return launch(folder, APPEND.format(2, 3), seed=1, **fault)

    steps = append().steps
    after, _ = contents(folder)
    commits = [step for step, name in enumerate(steps) if name == "commit"]
    last = commits[-1]
    outcomes = set()
    for step, delay in [(commits[0], None), (last - 9, None), (last, 0.002), (last + 1, None)]:
        append(signal=SIGKILL, step=step, **({"delay": delay} if delay else {}))
        tables, spent = contents(folder)
        grew = tables["counts"] != before["counts"]
        assert tables == before or (tables | {"about": None}) == (after | {"about": None})
        assert spent == 2 or not grew
        outcomes.add((spent, grew))
    assert outcomes == {(1, False), (2, False), (2, True)}
