import json
from pathlib import Path

import networkx as nx
import pytest


@pytest.fixture
def friends(cli):
    Path("wiki-Vote.txt").write_text("# votes\n1 2\n2\t3\n3 4\n4 5\n4 6\n")


def test_pairs_in_pairs_out(cli, friends):
    done = cli("release graph wiki-Vote.txt --epsilon 1e9 --out synthetic.txt")
    assert done.status == 0
    for phrase in ("wiki_vote_dp", "not a person", "in total", "do not join", "new ledger", "Try"):
        assert phrase in done.out
    assert nx.read_edgelist("synthetic.txt").number_of_edges() == 5
    assert json.loads(Path("synthetic.txt.about.json").read_text())["epsilon"] == 1e9


def test_a_file_is_read_afresh(cli, friends):
    cli("release graph wiki-Vote.txt --epsilon 1")
    Path("wiki-Vote.txt").write_text("1 2\n")
    cli("release graph wiki-Vote.txt --epsilon 1e9 --replace")
    assert cli("sql 'SELECT count(*) AS n FROM wiki_vote_dp.edges'").out.split() == ["n", "1"]


def test_a_file_never_replaces_a_users_table(cli, friends):
    cli("sql 'CREATE TABLE wiki_vote AS SELECT 42 AS mine'")
    assert cli("release graph wiki-Vote.txt --epsilon 1 --replace").status == 0
    assert "42" in cli("sql 'FROM wiki_vote'").out


def test_coordinates_are_not_taken_for_node_ids(cli):
    Path("pairs.csv").write_text("x,y\n7,007\n")
    assert "as a coordinate" in cli("release graph pairs.csv --epsilon 1").err


def test_a_presumed_header_is_mentioned_but_not_stored(cli):
    Path("pairs.csv").write_text("ann,bob\ncy,di\n")
    summary = cli("release graph pairs.csv --epsilon 1").out
    assert "first row was taken for column names" in summary and "src = 'ann'" in summary
    assert "ann" not in cli("show pairs_dp --json").out


def test_one_more_row_cannot_change_the_separator(cli):
    rows = [f"n{i}@a.b,n{i + 1}@a.b,2020-01-01;2020-01-02\n" for i in range(50)]
    Path("mail.csv").write_text("".join([*rows, "p@a.b,q@a.b,2020-01-01\n"]))
    assert "line 51" in cli("load mail.csv").err.lower()


def test_list_show_budget_and_drop(cli, friends):
    assert cli("load wiki-Vote.txt --table votes").out.startswith("Loaded 5 rows into votes")
    cli("budget --limit 2")
    cli("release graph votes --epsilon 1/2 --method dk-pa")
    assert [row["name"] for row in json.loads(cli("list --json").out)] == ["votes_dp"]
    assert json.loads(cli("show votes_dp --json").out)["epsilon_exact"] == "1/2"
    assert "degree hooks" in cli("show votes_dp").out
    assert "dk-pa" in cli("list").out
    assert cli("drop votes_dp").status == 0
    assert json.loads(cli("list --json").out) == []
    assert "0.5 of 2" in cli("budget").out


def test_the_database_comes_from_the_environment(cli, monkeypatch):
    monkeypatch.setenv("DPSQL_DB", "other.duckdb")
    assert "no database other.duckdb" in cli("list").err
    assert not list(Path().iterdir())
    cli("budget --limit 1")
    assert [path.name for path in Path().iterdir()] == ["other.duckdb"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("release graph wiki-Vote.txt", 2, "--epsilon"),
        ("release graph wiki-Vote.txt --epsilon -1", 2, "positive"),
        ("release graph wiki-Vote.txt --epsilon 1 --src who", 2, "src, dst"),
        ("release graph nothing.txt --epsilon 1", 1, "nothing.txt"),
        ("release graph wiki-Vote.txt --epsilon 1 --out wiki-Vote.txt --replace", 1, "source"),
        ("show nothing", 1, "no database"),
        ("sql SELEC", 1, "syntax"),
        ("list --db wiki-Vote.txt", 1, "database"),
    ],
)
def test_errors_have_a_status_and_cost_nothing(cli, friends, line, status, message):
    failed = cli(line)
    assert (failed.status, failed.out) == (status, "")
    assert message in failed.err
    assert json.loads(cli("budget --limit 9 --json").out)["spent"] == 0


def test_a_failed_out_gives_the_free_export_command(cli, friends, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full_disk)
        failed = cli("release graph wiki-Vote.txt --epsilon 1 --out out.txt")
    assert failed.status == 1 and not Path("out.txt").exists()
    assert cli(failed.err.rpartition("dpsql ")[2]).status == 0
    assert Path("out.txt").exists()


def test_the_demo_runs_twice_and_spares_other_folders(cli, friends):
    assert cli("demo").status == cli("demo").status == 0
    assert nx.read_edgelist("dpsql-demo/synthetic.txt").number_of_edges() > 10_000
    Path("friends.txt").write_text("mine")
    assert "would overwrite" in cli("demo .").err
    cli("load wiki-Vote.txt --table trips")
    assert "would replace" in cli("demo --db dpsql.duckdb").err


def test_no_export_overwrites_a_file_that_a_release_read(cli):
    for folder in ("2025", "2026"):
        Path(folder).mkdir()
        Path(folder, "calls.csv").write_text("src,dst\n1,2\n")
    Path("viewed.csv").write_text("src,dst\n1,2\n")
    Path("staff.csv").write_text("id\n1\n2\n")
    cli("""sql "CREATE VIEW v AS FROM 'viewed.csv'" """)
    cli("release graph 2025/calls.csv --epsilon 1 --name old --public-nodes staff.csv")
    cli("release graph 2026/calls.csv --epsilon 1 --name new")
    for source in ("2025/calls.csv", "viewed.csv", "staff.csv"):
        assert "source" in cli(f"export new --to {source} --replace").err
    assert cli("evaluate old").status == cli("evaluate new").status == 0
    cli("load 2026/calls.csv --replace")
    assert "2025" in cli("evaluate old").err


def test_a_users_own_regions_table_is_never_dropped(cli):
    Path("visits.csv").write_text("x,y\n1,1\n")
    cli("release points visits.csv --epsilon 1 --one-row-per-person --bounds=0,0,2,2")
    cli("sql 'CREATE TABLE visits_dp.regions AS SELECT 1'")
    assert "regions" in cli("drop visits_dp").err


def test_a_release_loads_over_no_other_files_table_and_no_edited_one(cli):
    for month, rows in (("jan", "1 2\n2 3\n"), ("feb", "7 8\n")):
        Path(month).mkdir()
        Path(month, "calls.txt").write_text(rows)
    for month in ("jan", "feb", "jan", "feb"):
        assert cli(f"release graph {month}/calls.txt --epsilon 1 --name {month} --replace").out
    cli("sql 'DELETE FROM calls WHERE src = 1'")
    cli("release graph jan/calls.txt --epsilon 1")
    assert cli("sql 'SHOW TABLES'").out.split()[1:] == ["calls", "calls_2", "calls_3"]
    assert cli("sql 'FROM calls'").out.split()[2:] == ["2", "3"]


def test_help_puts_each_option_under_the_question_that_it_answers(cli):
    sections = (text.partition("\n") for text in cli("release counts --help").out.split("\n\n"))
    groups = {heading: options for heading, _, options in sections}
    assert "--epsilon E" in groups["What is hidden, and at what cost?"]
    assert "--max-points K" in groups["What is hidden, and at what cost?"]
    assert "--region-column COL" in groups["Where is each row?"]
    assert "--every UNIT" in groups["When is each row?"]
    assert "--within PROPERTY" in groups["What is published?"]
