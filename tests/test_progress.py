import logging
import sys
import time

from numba import njit

from dpsql.cli import status
from dpsql.publish import compiling
from dpsql.runtime.progress import step


def test_a_terminal_sees_the_step_and_is_left_clean(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(status, "_TICK_SECONDS", 0.001)
    seen = ""
    with status.showing_progress(), step("Counting"):
        while "Counting... " not in seen:
            time.sleep(0.001)
            seen += capsys.readouterr().err
    last_line = (seen + capsys.readouterr().err).split("\r")[-2]
    assert last_line.isspace()


def test_a_pipe_sees_no_progress(capsys):
    with status.showing_progress(), step("Counting"):
        pass
    assert capsys.readouterr().err == ""


def test_compiling_is_announced_once_and_for_dpsql_only(caplog):
    def kernel():
        return 1

    with compiling.kernels_loading():
        pass
    compiling._say_once.cache_clear()
    caplog.clear()
    with caplog.at_level(logging.WARNING), compiling.kernels_loading():
        njit(kernel)()
        assert caplog.messages == []
        kernel.__module__ = compiling.__name__
        njit(kernel)(), njit(kernel)()
    assert [message.split()[0] for message in caplog.messages] == ["Compiling"]
