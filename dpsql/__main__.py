"""The `dpsql` process. It is short-lived and ours alone, so it may skip what a library cannot."""

import gc
import os
import signal
import sys


def _fill_closed_streams() -> None:
    """Reopen closed streams, or the database could get one's descriptor and be written over."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115


def _quit(*_: object) -> None:
    """Exit on a Ctrl-C during start-up, when an import could change an exception or lose it."""
    try:
        print("Error: Interrupted.", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


class _NoPandas:
    """An import hook. Arrow's compiled code would take a None in `sys.modules` for the module."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("No module named 'pandas'", name=name)


def _do_without_pandas() -> None:
    """Arrow would import pandas on its first array, for half a second. Only Spark needs it."""
    if not any("sc://" in each for each in (*sys.argv, os.environ.get("DPSQL_FROM", ""))):
        sys.meta_path.insert(0, _NoPandas())


def run() -> None:
    usual = signal.getsignal(signal.SIGINT)
    if callable(usual):  # A background job ignores Ctrl-C.
        signal.signal(signal.SIGINT, _quit)
    _fill_closed_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Threads only slow small matrices.
    gc.set_threshold(200_000)  # Imports make many objects, and little garbage.
    _do_without_pandas()
    from dpsql.cli import main

    try:
        signal.signal(signal.SIGINT, usual)
        main()
    except KeyboardInterrupt:
        _quit()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The work is over.
        try:
            sys.stderr.flush()
        except OSError:  # Its reader has left, and Python would change the exit status for that.
            sys.stderr = None
        gc.freeze()  # This spares the interpreter a last search for garbage as it ends.


if __name__ == "__main__":
    run()
