"""The command as a process: its streams, its signals and its arguments."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

import dpsql
from dpsql.cli import main

COMMAND = [sys.executable, "-m", "dpsql"]
INTERRUPTED_IMPORT = """
import runpy, signal, sys
sys.addaudithook(
    lambda event, of: event == "import" and of[0] == "duckdb" and signal.raise_signal(signal.SIGINT)
)
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("dpsql", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def this_checkout(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)


@pytest.mark.parametrize("closed", ["2>&-", ">&-", "<&- >&- 2>&-"])
def test_commands_work_with_streams_closed(cli, closed):
    shell = ["sh", "-c", f'exec "$@" {closed}', "sh", *COMMAND]
    assert subprocess.run([*shell, "budget", "--limit", "3"]).returncode == 0
    assert "0 of 3" in cli("budget").out
    failed = subprocess.run([*shell, "budget", "--limit", "x"], stdout=subprocess.PIPE)
    assert (failed.returncode, failed.stdout) == (2, b"")


def test_the_status_holds_when_nobody_reads_standard_error(cli):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as unread:
        assert subprocess.run([*COMMAND, "budget", "--limit", "x"], stderr=unread).returncode == 2


def test_ctrl_c_at_start_up_shows_no_traceback(cli):
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT, "list"], capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"Error: Interrupted.\n")


def test_arguments_are_not_expanded_on_windows(cli, monkeypatch, capsys):
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setenv("PRICE", "expanded")
    monkeypatch.setattr(sys, "argv", ["dpsql", "sql", "SELECT '$PRICE * ~' AS text"])
    with pytest.raises(SystemExit):
        main()
    assert capsys.readouterr().out == "text\n$PRICE * ~\n"


def test_a_question_mark_in_the_databases_path_is_refused(tmp_path):
    (tmp_path / "why?").mkdir()
    with pytest.raises(dpsql.DpsqlError, match="question mark"):
        dpsql.connect(tmp_path / "why?" / "work.duckdb")


def test_the_command_reads_a_typed_list_without_pandas(tmp_path):
    (tmp_path / "trips.csv").write_text("kind\nbus\ntram\n")
    release = "release counts trips.csv --epsilon 1 --protect row --by kind=bus,tram"
    assert subprocess.run([*COMMAND, *release.split()], cwd=tmp_path).returncode == 0
