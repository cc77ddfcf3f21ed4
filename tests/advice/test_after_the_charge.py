"""Advice in messages that come after the charge, which the cases cannot hold."""

import re

import duckdb
import pytest

from dpsql.releases import store
from tests.advice.case import COUNTS, FILES, GRAPH, write


@pytest.fixture(autouse=True)
def files(cli):
    for name, content in FILES.items():
        write(name, content).run()


def test_budget_and_list_tell_what_a_failing_disk_left(cli):
    def fail(*_):
        raise duckdb.IOException("The disk failed.")

    def write_and_keep_failing(*_):
        patch.setattr(store, "release_ids", fail)
        fail()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "write", write_and_keep_failing)
        assert "see `dpsql budget` and `dpsql list`" in cli(COUNTS).err
    assert "Epsilon spent: 1." in cli("budget").out
    assert "no releases" in cli("list").out


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ([], "node"),
        (["--directed", "--weight calls"], "node without --directed and --weight"),
        (["--public-nodes nodes.csv", "--group team"], "node without --public-nodes and --group"),
        (["--method dk-grouped"], "node without --method"),
        (["--bipartite", "--count-rows"], "src"),
        (["--bipartite", "--public-nodes nodes.csv"], "src"),
    ],
)
def test_a_summary_says_how_to_hide_whole_nodes(cli, options, remedy):
    summary = cli(f"{GRAPH} --epsilon 50 {' '.join(options)}").out
    assert f"--protect {remedy} would hide every one" in summary
    kept = [option for option in options if option.split()[0] not in remedy]
    done = cli(f"{GRAPH} --name hidden --protect {remedy.split()[0]} {' '.join(kept)}")
    assert done.status == 0, done.err


@pytest.mark.parametrize("options", ["", "--method dk-pa", "--protect src --bipartite"])
def test_a_summary_offers_to_keep_only_what_can_be_kept(cli, options):
    summary = cli(f"{GRAPH} {options}").out
    offered = re.findall(r"(--directed|--count-rows) would keep", summary)
    assert "dropped" in summary
    done = cli(f"{GRAPH} {options} --name more {' '.join(offered)}")
    assert done.status == 0, done.err
