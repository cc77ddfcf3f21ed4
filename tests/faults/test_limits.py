"""The limits of docs/limits.md, under a cap on memory. The launcher ends a command that hangs."""

import gzip

import pytest

import dpsql
from tests.faults import LONG
from tests.faults.scenes import write_pairs

# This takes seconds, and meets the same limits as logical-grid.
SLOW_TWINS = {("adaptive-grid", "1e12")}
GIGABYTE = 1 << 30
GRAPH = "release graph pairs.txt"
POINTS = "release points visits.csv --person who --bounds=0,0,40,40"


@pytest.fixture
def folder(tmp_path):
    write_pairs(tmp_path)
    rows = "".join(f"{i // 2},{i % 40},{i % 7}\n" for i in range(200))
    (tmp_path / "visits.csv").write_text(f"who,x,y\n{rows}")
    return tmp_path


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{GRAPH} --epsilon 9e-7", "from 1e-06 to 1e+12"),
        (f"{GRAPH} --epsilon 1e999999999", "from 1e-06 to 1e+12"),
        (f"{GRAPH} --epsilon 1 --name {'n' * 201}", "1 to 200"),
        (f"{POINTS} --epsilon 1 --max-points 1048577", "1 to 1,048,576"),
        (f"{POINTS} --epsilon 1e-3 --max-points 1001", "at least 1e-06"),
        (f"{POINTS} --epsilon 1 --bounds=0,0,1e101,1", "1e+100"),
        (f"{POINTS} --epsilon 1 --bounds=1,0,1.000000001,1", "too narrow"),
        (f"{GRAPH} --epsilon 1.{'0' * 200}1", "100 characters"),
    ],
    ids=lambda text: text[-24:],
)
def test_options_past_a_limit_cost_nothing(launch, folder, line, message):
    done = launch(folder, line, memory=GIGABYTE // 4)
    assert done.status == 2 and message in done.err
    assert done.steps[-1:] == ["close"] and "commit" not in done.steps


@pytest.mark.parametrize(
    ("start", "repeated", "message"),
    [
        (b"", b"7", "2,000,000 bytes"),
        (b"1 2\n" * 500, b"7", "2,000,000 bytes"),
        (b"a,b\n" + b"1,2\n" * 500 + b'1,"', b"7,8\n", "quote"),
        (b"", b"7," * 2000 + b"7\n", "1,000"),
    ],
    ids=["first line", "later line", "open quote", "columns"],
)
def test_a_gigabyte_past_a_limit_is_refused(launch, tmp_path, start, repeated, message):
    megabyte = gzip.compress(repeated * (2**20 // len(repeated)))
    (tmp_path / "large.gz").write_bytes(gzip.compress(start) + megabyte * 1024)
    done = launch(tmp_path, "load large.gz", memory=GIGABYTE // 2)
    assert done.status == 1 and message in done.err, done.err[:500]


@pytest.mark.parametrize("epsilon", ["1e-6", "1e12"])
@pytest.mark.parametrize(
    "command",
    [f"{GRAPH} --method {method}" for method in ("smooth-dk", "dk-grouped", "dk-pa")]
    + [f"{POINTS} --method {method}" for method in ("refine", "logical-grid", "adaptive-grid")],
    ids=lambda text: text.split()[-1],
)
def test_extreme_epsilons_fit_in_memory(launch, folder, command, epsilon):
    if not LONG and (command.split()[-1], epsilon) in SLOW_TWINS:
        pytest.skip("long form only")
    done = launch(folder, f"{command} --epsilon {epsilon}", memory=3 * GIGABYTE)
    assert done.status == 0, done.err


@pytest.mark.parametrize("method", ["refine", "logical-grid", "adaptive-grid"])
def test_the_smallest_epsilon_per_row_is_enough(db, folder, method):
    options = {"person": "who", "max_points": 1000, "bounds": (0, 0, 40, 40), "method": method}
    assert isinstance(db.release_points(folder / "visits.csv", 1e-3, **options), dpsql.Release)


def test_the_environment_limits_duckdbs_memory(cli, monkeypatch):
    show = "sql \"SELECT current_setting('memory_limit')\""
    cli("budget --limit 1")
    monkeypatch.setenv("DPSQL_MEMORY_LIMIT", "2GiB")
    assert "2.0 GiB" in cli(show).out
    monkeypatch.setenv("DPSQL_MEMORY_LIMIT", "plenty")
    assert "DPSQL_MEMORY_LIMIT must be a size" in cli(show).err
