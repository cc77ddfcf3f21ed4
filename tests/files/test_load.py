"""Tables, paths and in-memory data."""

import subprocess
import sys

import duckdb
import networkx as nx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dpsql.errors import FileError, UsageError
from dpsql.sources.columns import EDGE_PAIRS, POINT_PAIRS, choose_pair, known_pairs
from dpsql.sources.load import Loaded, load
from dpsql.sources.load.origins import loaded_files, origin_of


@pytest.fixture
def connection():
    with duckdb.connect() as database:
        yield database.cursor()


@pytest.fixture
def votes(tmp_path):
    path = tmp_path / "wiki-Vote.txt"
    path.write_text("1 2\n")
    return path


def rows(connection, table="t"):
    return connection.execute(f"FROM {table}").fetchall()


def test_a_file_names_its_table_and_is_remembered(connection, votes):
    assert load(connection, votes) == Loaded("wiki_vote", 1, {"src": "BIGINT", "dst": "BIGINT"}, ())
    assert loaded_files(connection) == {"wiki_vote": votes.resolve()}
    assert origin_of(connection, "WIKI_vote").typed_text


def test_replacing_needs_the_flag(connection, votes):
    load(connection, votes, table="T")
    votes.write_text("3 4\n")
    with pytest.raises(UsageError, match="--replace"):
        load(connection, votes, table="t")
    load(connection, votes, table="t", replace=True)
    assert rows(connection) == [(3, 4)]


@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_the_users_own_table_is_never_replaced(connection, votes, kind):
    load(connection, votes, table="t")
    connection.execute(f"DROP TABLE t; CREATE {kind} T AS SELECT 5")
    with pytest.raises(UsageError, match="did not load"):
        load(connection, votes, table="t", replace=True)
    assert (rows(connection), loaded_files(connection)) == ([(5,)], {})


@pytest.mark.parametrize("format", ["edges", "parquet"])
def test_a_failed_load_leaves_the_database_as_it_was(connection, votes, format):
    load(connection, votes, table="t")
    votes.write_text("3 4\n5\n")
    with pytest.raises(FileError):
        load(connection, votes, table="t", format=format, replace=True)
    assert connection.execute("SELECT name FROM (SHOW ALL TABLES)").fetchall() == [("t",)]
    assert rows(connection) == [(1, 2)]


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".parquet"])
@pytest.mark.parametrize("stem", ["a*", "a?", "[a]b", "it's {file}"])
def test_a_path_means_that_one_file(connection, tmp_path, stem, suffix):
    folder = tmp_path / "src=9" / "c0=9" / "line=9"
    folder.mkdir(parents=True)
    for name, node in ((stem, 1), ("ab", 5)):
        if suffix == ".parquet":
            pq.write_table(pa.table({"src": [node], "dst": [2]}), folder / (name + suffix))
        else:
            (folder / (name + suffix)).write_text(f"{node}{',' if suffix == '.csv' else ' '}2\n")
    load(connection, folder / (stem + suffix), table='t"; --')
    assert rows(connection, '"t""; --"') == [(1, 2)]
    assert origin_of(connection, 't"; --').typed_text == (suffix != ".parquet")


def test_only_saved_local_files_are_read(connection, tmp_path):
    for path, message in (
        ("file:///a.csv", "local files only"),
        (tmp_path / "a.csv", "does not exist"),
        (tmp_path / "*.csv", "no file in"),
        (tmp_path, "no file in"),
    ):
        with pytest.raises(FileError, match=message):
            load(connection, path)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (pd.DataFrame({"a": [1], "b": ["x"]}), [(1, "x")]),
        (pd.DataFrame({"a": [1, 1.5, None]}, dtype=object), [("1",), ("1.5",), (None,)]),
        (pa.table({"a": [1], "b": [2]}), [(1, 2)]),
        (nx.MultiDiGraph([(1, 2), (1, 2)]), [(1, 2), (1, 2)]),
        (nx.Graph([(1, (0, 1))]), [("1", "(0, 1)")]),
        (nx.Graph(), []),
    ],
)
def test_data_in_memory(connection, data, expected):
    load(connection, data, table="t")
    assert (rows(connection), loaded_files(connection)) == (expected, {})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (nx.Graph([(1, "1")]), {"table": "t"}, "print alike"),
        (nx.Graph(), {}, "needs a name"),
        (nx.Graph(), {"table": "t", "format": "csv"}, "files only"),
        ([(1, 2)], {"table": "t"}, "Cannot load a list"),
        (__file__, {"format": "excel"}, "one of: edges"),
    ],
)
def test_wrong_requests(connection, data, options, message):
    with pytest.raises(UsageError, match=message):
        load(connection, data, **options)


def test_a_file_load_imports_no_heavy_library(votes):
    script = (
        "import sys, duckdb; from dpsql.sources.load import load; "
        "load(duckdb.connect(), sys.argv[1]); "
        "print({'pandas', 'pyarrow', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, votes], text=True) == "set()\n"


def choose(columns, first=None, second=None):
    likely = known_pairs(columns.split(), EDGE_PAIRS + POINT_PAIRS)
    return choose_pair(columns.split(), first, second, likely, ("--a", "--b"))


@pytest.mark.parametrize(
    ("request_", "pair"),
    [
        (("time DST Src",), ("Src", "DST")),
        (("lat long",), ("long", "lat")),
        (("a b", "B"), ("b", "a")),
        (("id lat lon", None, "LAT"), ("lon", "lat")),
        (("a b c", "c", "A"), ("c", "a")),
    ],
)
def test_columns_are_inferred_when_unambiguous(request_, pair):
    assert choose(*request_) == pair


@pytest.mark.parametrize(
    "request_",
    [("a b c",), ("a",), ("x y lon lat",), ("a b", "z"), ("a b", "a", "A"), ("src dst c", "c")],
)
def test_other_columns_are_listed_in_the_error(request_):
    with pytest.raises(UsageError, match=", ".join(request_[0].split())):
        choose(*request_)
