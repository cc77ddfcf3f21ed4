"""Rows that spell a listed value in another way."""

import random
from collections import Counter

import pyarrow as pa
import pytest

from dpsql.privacy.matching import UNLISTED, Matcher
from tests.counts.support import occupied, release, store

LONG = 2**53  # from here on, a DOUBLE cannot tell neighbours apart


@pytest.mark.parametrize(
    ("listed", "rows", "expected"),
    [
        (["6", "10"], ["06", "6.0", "+6", " 6", "6,00", "60", "-6", "1e+01"], {"6": 5, "10": 1}),
        (["1", "2000"], ["1,000", "2E3", "2.0E3"], {"2000": 1}),
        (["Malmo\u0308"], ["Malmö", "MALMÖ", "Malmo"], {"Malmo\u0308": 2}),
        (["King's Rd"], ["King’s\xa0Rd", "king's  rd\u200b", "King'sRd"], {"King's Rd": 2}),
        (["Straße"], ["STRASSE"], {"Straße": 1}),
        (["007", "7", "8"], ["007", "7", "07", "08", "007 "], {"007": 2, "7": 1, "8": 1}),
        (["mW", "MW", "kW"], ["mW", "MW\xa0", "mw", "KW"], {"mW": 1, "MW": 1, "kW": 1}),
        ([f"{LONG + 1}"], [f"{LONG}", f"0{LONG + 1}", f"{LONG + 1}.0"], {f"{LONG + 1}": 2}),
        (["1" * 40 + "2"], ["1" * 40 + "3", "0" + "1" * 40 + "2"], {"1" * 40 + "2": 1}),
    ],
)
def test_looser_matches_apply_unless_listed_values_would_merge(db, listed, rows, expected):
    store(db, kind=[*rows, None, "", "1e+999", "9" * 5000])
    assert occupied(release(db, by={"kind": listed})) == expected


def test_bytes_that_are_not_text_match_nothing():
    texts = pa.chunked_array([[b"\xff", b"A"]])
    assert Matcher(pa.array(["a"])).places(texts).to_pylist() == [UNLISTED, 0]


def test_one_row_moves_no_other_whatever_type_it_gives_the_column(db, tmp_path):
    """The added row makes the column BIGINT, DOUBLE or VARCHAR."""
    chance, types = random.Random(5), set()
    whole = ["6", "6.0", "7000.00", "0", "-0.0", "-3", "1e+05", f"{LONG}"]
    lists = [["06", "7000.00", "2.50"], ["6", "006", "0", "100000"], [f"{LONG + 1}", "-03", "X"]]
    for listed in lists:
        rows = chance.choices(whole, k=30)
        tables = []
        for added in ([], ["2.5"], ["x"], ["006"], [f"{LONG + 1}"]):
            lines = (f"a,b,{value}\n" for value in rows + added)
            (tmp_path / "t.csv").write_text("who,what,code\n" + "".join(lines))
            types.add(db.load(tmp_path / "t.csv", replace=True).columns["code"])
            tables.append(Counter(occupied(release(db, by={"code": listed}))))
        without, *neighbours = tables
        assert without
        for table in neighbours:
            assert not without - table
            assert (table - without).total() <= 1
    assert types == {"BIGINT", "DOUBLE", "VARCHAR"}


def test_sql_rules_out_no_row_that_has_a_match(db):
    chance = random.Random(4)
    pieces = [*"0017.,+- \t\xa0eEéÉßsS", "e+0", "\N{KELVIN SIGN}", "k", "\N{MINUS SIGN}"]
    rows = ["".join(chance.choices(pieces, k=chance.randint(0, 4))) for _ in range(30_000)]
    listed = sorted(set(rows[:300]))
    places = Counter(map(Matcher(pa.array(listed)).place, rows))
    del places[UNLISTED]
    store(db, kind=rows)
    assert occupied(release(db, by={"kind": listed})) == {listed[p]: n for p, n in places.items()}


def test_a_columns_collation_changes_no_match(db):
    db.connection.execute("CREATE TABLE t (kind VARCHAR COLLATE NOCASE.NOACCENT)")
    db.connection.execute("INSERT INTO t VALUES ('a'), ('A'), ('á'), ('B'), ('É')")
    assert occupied(release(db, by="kind=a,A,b,e")) == {"a": 1, "A": 1, "b": 1}


def test_a_match_does_not_depend_on_the_rows_beside_it():
    chance = random.Random(3)
    pieces = ["0", "1", ".", ",", "e", "E", "+", " ", "\xa0", "é", "e\u0301", "É"]
    for _ in range(50):
        texts = ["".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(200)]
        listed = pa.array(sorted(set(texts[:20])))
        alone = [Matcher(listed).place(text) for text in texts[:60]]
        together = Matcher(listed).places(pa.chunked_array([[t.encode() for t in texts[::-1]]]))
        assert together.to_pylist()[::-1][:60] == alone
        assert [listed[place].as_py() for place in alone[:20]] == texts[:20]
