"""Making Ctrl-C raise KeyboardInterrupt, whichever library is running."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

import duckdb

from dpsql.runtime.stoppable import STOPPABLE, on_main_thread


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise KeyboardInterrupt even if DuckDB or Numba lost it, or made another error of it."""
    previous = signal.getsignal(signal.SIGINT) if on_main_thread() else None
    if not callable(previous):
        yield
        return
    interrupted = False

    def notice(number: int, frame: FrameType | None) -> None:
        nonlocal interrupted
        try:
            previous(number, frame)
        except KeyboardInterrupt:
            interrupted = True
            for connection in STOPPABLE:
                with suppress(duckdb.ConnectionException):  # It is closed already.
                    connection.interrupt()
            raise

    signal.signal(signal.SIGINT, notice)
    try:
        yield
    except Exception:
        if not interrupted:
            raise
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted:
        raise KeyboardInterrupt
