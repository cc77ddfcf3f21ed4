import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import dpsql
from dpsql.db import opening

RACERS = 4


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "dpsql.duckdb"
    with dpsql.connect(path) as db:
        db.sql("CREATE TABLE pairs AS SELECT i % 30 src, i % 41 dst FROM range(200) t(i)")
        db.budget(limit=1)
    return path


def at_once(work, items):
    """Each thread's result, or its error."""
    start = threading.Barrier(len(items))

    def run(number, item):
        start.wait()
        return work(number, item)

    with ThreadPoolExecutor(len(items)) as pool:
        futures = [pool.submit(run, *pair) for pair in enumerate(items)]
    return [future.exception() or future.result() for future in futures]


def check_one_winner(path, messages):
    assert sum("Protects" in text for text in messages) == 1, messages
    assert sum("Nothing was spent" in text for text in messages) == len(messages) - 1, messages
    with dpsql.connect(path) as db:
        assert (len(db.list()), db.budget()["spent"]) == (1, 1)


@pytest.mark.parametrize("way", ["shared", "separate", "linked", "sql"])
def test_threads_race_for_the_last_of_the_budget(path, way):
    def release(number, db):
        if way == "sql":
            return db.sql(f"SELECT dp_release_graph('pairs', 1, 'r{number}')").fetchall()
        return db.release_graph("pairs", 1, name=f"r{number}")

    link = path.with_name("link.duckdb")
    link.symlink_to(path)
    with ExitStack() as stack:
        paths = [path, link if way == "linked" else path] * (RACERS // 2)
        opened = [stack.enter_context(dpsql.connect(name)) for name in paths]
        if way == "sql":
            for db in opened:
                dpsql.register(db)
        results = at_once(release, opened[:1] * RACERS if way == "shared" else opened)
    check_one_winner(path, list(map(str, results)))


def test_threads_race_for_the_last_of_a_months_budget(path):
    def release(number, db):
        period = f"2024-0{1 + number % 2}-0{1 + number}", f"2024-0{2 + number % 2}-01"
        return db.release_counts(
            "days", 1, protect="row", time="day", period=period, every="weekday", name=f"r{number}"
        )

    with dpsql.connect(path) as db:
        db.sql("CREATE TABLE days AS SELECT DATE '2024-01-01' + i::INT AS day FROM range(60) t(i)")
        db.budget(limit=1, per="month", time="day")
        results = at_once(release, [db] * RACERS)
        for month in (results[::2], results[1::2]):
            assert sum(isinstance(result, dpsql.BudgetError) for result in month) == len(month) - 1
        assert [row["spent"] for row in db.budget()["periods"]] == [1, 1, 0]


def test_threads_that_share_a_database_get_their_own_answers(path):
    def ask(number, db):
        for _ in range(15):
            with pytest.raises(dpsql.BudgetError):
                db.release_graph("pairs", 2)
            assert db.budget()["limit"] == 1

    with dpsql.connect(path) as db:
        assert at_once(ask, [db] * RACERS) == [None] * RACERS


def test_processes_race_for_the_last_of_the_budget(path, environment):
    def release(number, _):
        # A longer wait, so that on a slow machine too the loser gets as far as the ledger.
        program = "import dpsql.cli; dpsql.db.opening._LOCK_WAIT_SECONDS = 300; dpsql.cli.main()"
        line = f"release graph pairs --epsilon 1 --name r{number}".split()
        command = [sys.executable, "-c", program, *line]
        done = subprocess.run(command, cwd=path.parent, env=environment, capture_output=True)
        return (done.stdout + done.stderr).decode()

    check_one_winner(path, at_once(release, [1, 2]))


def test_a_locked_database_gives_a_wait_and_then_advice(path, cli, monkeypatch):
    program = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, path], bufsize=0, **pipes) as holder:
        holder.stdout.readline()
        monkeypatch.setattr(opening, "_LOCK_WAIT_SECONDS", 0.2)
        for line in ("list", "release graph pairs --epsilon 1"):
            done = cli(line)
            assert done.status == 1 and "locked by another program. Close it" in done.err
        monkeypatch.setattr(opening, "_LOCK_WAIT_SECONDS", 300)
        threading.Timer(0.3, holder.stdin.write, [b"\n"]).start()
        assert cli("budget --limit 2").status == 0
