"""Releases to break, and what must hold after each however it ended."""

import shutil

import numpy as np

import dpsql
from dpsql.db import catalog

PAIRS = np.random.default_rng(0).integers(40, size=(300, 2))
POINTS = "--person who --max-points 2 --bounds=0,0,40,40"
VISITS = "i who, i % 40 x, i % 7 y, DATE '2024-03-05' AS day"
MARCH = "--time day --period 2024-03-01,2024-04-01"  # under a limit per month
COMMANDS = {
    "first graph": "release graph pairs.txt --epsilon 5 --name made --out out.txt",
    "replaced graph": "release graph pairs.txt --epsilon 5 --name made --replace",
    "first points": f"release points visits --epsilon 5 {POINTS} --name made --out out.duckdb",
    "replaced points": f"release points visits --epsilon 5 {POINTS} {MARCH} --name made --replace",
}


def write_pairs(folder):
    np.savetxt(folder / "pairs.txt", PAIRS, fmt="%d")


class Scene:
    """The first graph starts with no database, and the first points with no ledger."""

    def __init__(self, title, root, launch):
        self.command, self._launch = COMMANDS[title], launch
        self._start, self.folder = root / "start", root / "work"
        self._start.mkdir()
        write_pairs(self._start)
        self._has_visits, self._earlier = title != "first graph", "replaced" in title
        if self._has_visits:
            with dpsql.connect(self._start / "dpsql.duckdb") as db:
                db.sql(f"CREATE TABLE visits AS SELECT {VISITS} FROM range(99) t(i)")
                if MARCH in self.command:
                    db.budget(limit=100, per="month", time="day")
        if self._earlier:
            assert launch(self._start, self.command).status == 0
        self._old_id = self._id_at_start()
        whole = self.run()
        assert (whole.status, whole.outcome) == (0, "stored"), whole.err
        self.steps = whole.steps

    def _id_at_start(self):
        if not self._earlier:
            return None
        with dpsql.connect(self._start / "dpsql.duckdb") as db:
            return db.show("made").about["release_id"]

    def steps_named(self, *names):
        return [step for step, name in enumerate(self.steps) if name in names]

    def run(self, **fault):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._start, self.folder)
        done = self._launch(self.folder, self.command, seed=1, **fault)
        assert "Traceback" not in done.err, (fault, done.err)
        with dpsql.connect(self.folder / "dpsql.duckdb") as db:
            self._check_raw_data(db)
            done.outcome = self._outcome(db)
            if MARCH in self.command:  # a charge never loses its period
                march, others = db.budget()["periods"]
                assert (march["spent"], others["spent"]) == (db.budget()["spent"], 0)
            assert db.budget(limit=100)["limit"] == 100  # the database still takes a write
        return done

    def check_next_release(self):
        done = self._launch(self.folder, f"{self.command} --replace", seed=2)
        assert done.status == 0, done.err

    def _check_raw_data(self, db):
        assert (self.folder / "pairs.txt").read_bytes() == (self._start / "pairs.txt").read_bytes()
        if self._has_visits:
            assert db.sql("SELECT who, x, y FROM visits").fetchall() == [
                (i, i % 40, i % 7) for i in range(99)
            ]
        if "pairs" in catalog.table_names(db.connection, "main"):
            assert np.array_equal(db.sql("FROM pairs").fetchall(), PAIRS)

    def _outcome(self, db):
        charges = [charge["release_id"] for charge in db.budget()["charges"]]
        assert charges[: self._earlier] == [self._old_id] * self._earlier
        assert len(charges) <= self._earlier + 1
        stored = None
        if self._earlier or catalog.has_schema(db.connection, "made"):
            stored = check_whole(db.show("made")).about["release_id"]
            assert stored in charges
        if stored != self._old_id:
            self._check_export(db)
            return "stored"
        assert not list(self.folder.glob("out.*"))
        return "charged" if len(charges) > self._earlier else "untouched"

    def _check_export(self, db):
        if (self.folder / "out.txt").exists():
            edges = np.loadtxt(self.folder / "out.txt", int).tolist()
            assert sorted(map(tuple, edges)) == sorted(db.sql("FROM made.edges").fetchall())
        if (self.folder / "out.duckdb").exists():
            with dpsql.connect(self.folder / "out.duckdb", read_only=True) as exported:
                check_whole(exported.show("made"))


def check_whole(release):
    def ask(query):
        return catalog.scalar(release.connection, query.format(release.schema))

    assert np.isclose(sum(step["epsilon"] for step in release.spending), release.about["epsilon"])
    if release.kind == "graph":
        assert set(release.tables) == set(release.objects) - {"group_mixing"}
        edges = ask("SELECT count(*) FROM {}.edges")
        assert 2 * edges == ask("SELECT sum(degree) FROM {}.nodes")
        assert edges == ask("SELECT sum(edges) FROM {}.joint_degrees")
        assert ask("SELECT count(*) FROM {}.measurements")
    else:
        total = ask("SELECT sum(count) FROM {}.hierarchy WHERE level = 'domain'")
        assert np.isclose(total, ask("SELECT {}.range_count(0, 0, 40, 40)"))
        assert ask("SELECT count(*) FROM {}.sample_points(3)") == 3
    return release
