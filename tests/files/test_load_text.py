"""Text files as people save them: the right rows, or an error that names the line."""

import gzip

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpsql.errors import FileError
from dpsql.sources.load import load
from dpsql.sources.load.fields import BLANKS, split
from dpsql.sources.load.text_file import MAX_LINE_BYTES

EDGES = [(1, 2), (2, 3)]
NAMED = [("alice", "bob"), ("bob", "carol")]
POINTS = [(13.4, 52.5), (-0.1, 51.0)]
MATRIX = "%%MatrixMarket matrix coordinate pattern general\n% about\n"
MANY = "".join(f"{n},{n + 1}\n" for n in range(60_000))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder, connection = tmp_path_factory.mktemp("text"), duckdb.connect()

    def read(name, content, format=None):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        loaded = load(connection, folder / name, table="t", format=format, replace=True)
        rows = connection.execute("FROM t").fetchall()
        assert loaded.rows == len(rows)
        return loaded, rows

    return read


@pytest.mark.parametrize(
    ("name", "content", "columns", "rows"),
    [
        ("a.txt", "1 2\n2 3", "src dst", EDGES),
        ("a.txt", "# Nodes: 3, edges: 2\n# FromNodeId\tToNodeId\n1 2\n2\t3\n", "src dst", EDGES),
        ("a.txt", "\ufeff 1 \t2 \r\n\r\n  \n# more\n2   3 # why\n\n", "src dst", EDGES),
        ("a.txt", "1 2\r2 3\r", "src dst", EDGES),
        ("a.txt", "Source Target\n1\t2\n2 3\n", "Source Target", EDGES),
        ("a.txt", "FromNodeId\tToNodeId\n1\t2\n2\t3\n", "FromNodeId ToNodeId", EDGES),
        ("a.txt", "My list of friends\n\nsrc dst\n1 2\n2 3\n", "src dst", EDGES),
        ("a.txt", "alice bob\nbob carol\n", "src dst", NAMED),
        ("a.txt", "alice\tbob\nbob carol\n", "src dst", NAMED),
        ("a.txt", "user1 user2\n", "src dst", [("user1", "user2")]),
        ("a.txt", '"A B" "C"\nC D\n', "src dst", [("A B", "C"), ("C", "D")]),
        ("a.txt", "A B\tC\nC\tD E\n", "src dst", [("A B", "C"), ("C", "D E")]),
        ("a.txt", "1 2 {'a': 1, 'b': 2}\n", "src dst column3", [(1, 2, "{'a': 1, 'b': 2}")]),
        ("out.a", "% sym\n% 1 2 2\n1 2\t5 99 \n", "src dst column3 column4", [(1, 2, 5, 99)]),
        ("out.a", "% bip unweighted\n1 3\n2 4\n", "src dst", [(1, 3), (2, 4)]),
        ("a.txt", "# lat lon\n13.4 52.5\n-0.1 51\n", "lat lon", POINTS),
        ("a.txt", "13,4 52,5\n-0,1 51,5\n", "src dst", [(13.4, 52.5), (-0.1, 51.5)]),
        ("a.txt", "", "src dst", []),
        ("a.txt", "# nothing yet\n", "src dst", []),
        ("a.txt", "7\n8\n", "id", [(7,), (8,)]),
        ("a.mtx", MATRIX + "3 3 2\n1 2\n2 3\n", "src dst", EDGES),
        ("a.txt", MATRIX + "3 3 0\n", "src dst", []),
        ("a.csv", "", "src dst", []),
        ("a.csv", "caller,callee", "caller callee", []),
        ("a.csv", "caller,callee\nalice, bob\nbob ,carol\n", "caller callee", NAMED),
        ("a.csv", "1,2\n2,3\n", "src dst", EDGES),
        ("a.csv", "1 2\n2 3\n", "src dst", EDGES),
        ("a.csv", "name\nA B\nC D\n", "name", [("A B",), ("C D",)]),
        ("a.csv", "a,b,,\n1,2,,\n,,,\n2,3\n", "a b", EDGES),
        ("a.csv", "a,b\r\n1,2\n  \n2,3\r\n# end\n", "a b", EDGES),
        ("a.csv", "# about\r\na,b\n1,2\n2,3\n", "a b", EDGES),
        ("a.csv", "a,b\r\r\n1,2\r\r\n2,3\r\r\n", "a b", EDGES),
        ("a.txt", "#\n#\r\nsrc dst\r\n1 2\n2 3\n", "src dst", EDGES),
        ("a.csv", '# a,"b\na,b\n1,2\n2,3\n', "a b", EDGES),
        ("a.csv", "src,dst\n1,2\nsrc,dst\n2,3\n", "src dst", EDGES),
        ("a.csv", "Calls,\n,\na,b\n1,2\n2,3\n", "a b", EDGES),
        ("a.csv", "Calls, 2024\n\nsrc,dst\n1,2\n2,3\n", "src dst", EDGES),
        ("a.csv", "Calls, all\na;b\n1;2\n2;3\n", "a b", EDGES),
        ("a.csv", "sep=|\na|b\n1|2\n2|3\n", "a b", EDGES),
        ("a.csv", "#,src,dst\n0,1,2\n", "# src dst", [(0, 1, 2)]),
        ("a.csv", ",a,A\n0,1,2\n", "column1 a A_3", [(0, 1, 2)]),
        ("a.csv", "a,b\n1,\n,2\n", "a b", [(1, None), (None, 2)]),
        ("a.csv", "a,b\n#x,#y\n", "a b", [("#x", "#y")]),
        ("a.csv", "a,b\nc,d;e\nf,g;h\n", "a b", [("c", "d;e"), ("f", "g;h")]),
        ("a.csv", 'a,"b\n"\n"c,""d""","e\nf"\n', "a b", [('c,"d"', "e\nf")]),
        ("a.csv", "\ufeffLon;Lat\r\n13,4;52,5\r\n-0,1;51\r\n", "Lon Lat", POINTS),
        ("a.csv", "13,4;52,5\n-0,1;51,5\n", "src dst", [(13.4, 52.5), (-0.1, 51.5)]),
        ("a.csv", "x,y\n1.50,NA\n", "x y", [(1.5, "NA")]),
        ("a.csv", "x;y\n13,4;52,5\n−0,1;51\n", "x y", POINTS),
        ("a.csv", "Calls, 2024\n\nfrom,to\nalice,bob\nbob,carol\n", "from to", NAMED),
        ("a.tsv", "a\tb\tc\nA B\t\t1\n", "a b c", [("A B", None, 1)]),
        (
            "a.txt.gz",
            gzip.compress(b"1 2\n", mtime=0) + gzip.compress(b"2 3\n", mtime=0),
            "src dst",
            EDGES,
        ),
        ("a.csv", gzip.compress(b"a,b\n1,2\n2,3\n", mtime=0), "a b", EDGES),
    ],
)
def test_reads(read, name, content, columns, rows):
    loaded, found = read(name, content)
    assert (list(loaded.columns), found) == (columns.split(), rows)


REFUSED = [
    ("a.txt", "1 2\n\n3\n4 5\n", "line 3: 1 value"),
    ("a.txt", "1 2\n3 4 5\n", "line 2: 3 values"),
    ("a.csv", "a,b\n1,2\n\n3\n", "line 4: 1 value"),
    ("a.csv", "a,b\n1\n2,3\n", "line 2: 1 value"),
    ("a.csv", MANY + "1,2,3\n", "line 60001: 3 values"),
    ("a.csv", "7,8,9\n1,5;2,5\n3,5;4,5\n", "line [12]"),
    ("a.csv", 'a,b\n1,"c\n2,d\n', "line 2: a quoted value"),
    ("a.csv", 'x,y\n"13,4","52,5"\n', "plain numbers"),
    ("a.csv", "x;y\n1.234,5;2\n", "plain numbers"),
    ("a.csv", "a,b\n1,2\n".encode("utf-16"), "line 1: this is not UTF-8"),
    ("a.csv", "a,b\n1,2\n".encode("utf-16-be"), "line 1: this is not UTF-8"),
    ("a.csv", MANY.encode() + b"1,\xe9\n", "line 60001: this is not UTF-8"),
    ("a.txt", MANY.replace(",", " ").encode() + b"1 \xe9\n", "line 60001: this is not UTF-8"),
    ("a.csv", MANY + "1," + "a" * MAX_LINE_BYTES + "\n1,2\n", "line 60001: .* limit"),
    ("a.txt", "1 2\n" * 500 + "1 " + "a" * 20 * MAX_LINE_BYTES + "\n1 2\n", "line 501: .* limit"),
    ("a.txt", "1 " * 2000, "columns"),
    ("a.csv.gz", gzip.compress(MANY.encode(), mtime=0)[:-5000], "cut-off"),
    ("a.mtx", MATRIX + "3 3 2\n1 2\n", "line 3: .* given as 2"),
    ("a.mtx", "%%MatrixMarket matrix array real general\n1 1\n5\n", "dense"),
    ("a.csv", "x,y\n(1.5),2\n", "plain numbers"),
    ("a.csv", "x,y\n1.5 W,2\n", "plain numbers"),
    ("a.csv", "Calls,,May\na,b,c\nd,e,1\n", "line 1: .* title"),
    ("a.csv", "Calls, May\n\na,b\n1,2\n", "line 1: .* title"),
    ("a.csv", "name,stop,line\nbus,a,b\nid,name,\nbus,a,b\n", "line 1: .* title.* line 3"),
    ("a.csv", "ann,,\nbob,bus,7\nbob,bus,7\n", "line 1: .* part of the table"),
    ("a.csv", "kind,\nbus,\nbus,late\nbus,\n", "line 1: .* part of the table"),
    ("a.json", "[[1, 2]]", "not GeoJSON"),
    ("a.kml", "<kml/>", "does not read .kml"),
    ("a.parquet", "1 2\n", "Cannot load"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[r[2] for r in REFUSED])
def test_refuses(read, name, content, message):
    with pytest.raises(FileError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "format", "rows"),
    [
        ("a.csv", "alice,bob\nbob,carol\n", "csv-no-header", NAMED),
        ("a.csv", 'a,b\n1,"c\n2,5"\n', "csv-header", [(1, "c\n2,5")]),
        ("a.txt", "left right\n1 2\n2 3\n", "edges-header", EDGES),
        ("a.txt", "x y\ny z\n", "edges-no-header", [("x", "y"), ("y", "z")]),
        ("out.a", "% bip\n1 2\n2 1\n", "bipartite", [("L1", "R2"), ("L2", "R1")]),
        ("a.mtx", MATRIX + "1 2 1\n1 1\n", "mtx-bipartite", [("L1", "R1")]),
    ],
)
def test_an_unclear_file_is_settled_by_the_format_its_error_names(
    read, name, content, format, rows
):
    with pytest.raises(FileError, match=f"--format {format}"):
        read(name, content)
    assert read(name, content, format)[1] == rows


def test_notes_say_what_was_skipped_or_presumed(read):
    loaded, _ = read("a.csv", "# by hand\nCalls\na;b\n1,5;2\n# end\n")
    notes = " ".join(loaded.notes)
    for part in ("line 2 as a title", "at the top", "among the rows", "line 3 for", "1 comma in a"):
        assert part in notes


@pytest.mark.parametrize("late", ["007", "007.0", "7.6", "+7", "1e3", "-0", "1_000", "9" * 20])
def test_a_late_id_keeps_its_spelling(read, late):
    loaded, rows = read("a.csv", f"{MANY}{late},1\n")
    assert loaded.columns == {"src": "VARCHAR", "dst": "BIGINT"}
    assert (rows[7][0], rows[-1][0]) == ("7", late)


VALUES = st.sampled_from(["7", "007", "7.0", "7,0", "1,234", "-0.0", "0.0", "a", "a b", "", " 7"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=4),
    st.sampled_from([";", "\t", ",", " "]),
    st.sampled_from(["", "src{}dst\n"]),
    st.integers(0, 3),
)
def test_one_row_never_changes_how_the_others_are_read(read, pairs, separator, header, position):
    def as_text(pairs):
        lines = "".join(f"{separator.join(pair)}\n" for pair in [("1", "2"), *pairs])
        _, rows = read("a.txt", header.format(separator) + lines)
        return [tuple(map(str, row)) for row in rows]

    try:
        whole, fewer = as_text(pairs), as_text(pairs[:position] + pairs[position + 1 :])
    except FileError:
        return
    assert any(whole[:gap] + whole[gap + 1 :] == fewer for gap in range(len(whole) + 1))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(' \t"#{},.1a', max_size=12))
def test_python_and_sql_split_a_line_alike(read, rest):
    line = f"1{rest}"
    _, [row] = read("a.txt", line, "edges-no-header")
    expected = [value.strip(" ").replace(",", ".") for value in split(line, BLANKS)]
    assert [("" if v is None else str(v)).replace(",", ".") for v in row] == expected


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("usual", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("odd", ["\n", "\r\n", "\r", "\r\r\n"])
def test_an_odd_line_ending_changes_no_value(read, separator, usual, odd):
    rows = [(n, n) for n in range(10, 310)]
    for position in (0, 250):
        lines = [f"{a}{separator}{b}{odd if a - 10 == position else usual}" for a, b in rows]
        assert read("a.txt", f"# about{usual}" + "".join(lines))[1] == rows
