"""The `dpsql` process. It is short-lived and ours alone, so it may skip what a library cannot."""

import gc
import os
import signal
import sys


def _fill_closed_streams() -> None:
    """Or the database could be opened in a closed one's place, and take in a library's message."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115


def _quit(*_: object) -> None:
    """Ctrl-C before any work. An import could turn an exception into another, or lose it."""
    try:
        print("Error: Interrupted.", file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def run() -> None:
    usual = signal.getsignal(signal.SIGINT)
    if callable(usual):  # a background job ignores Ctrl-C
        signal.signal(signal.SIGINT, _quit)
    _fill_closed_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and threads stall
    gc.set_threshold(200_000)  # imports make many objects, and little garbage
    from dpsql.cli import main

    try:
        signal.signal(signal.SIGINT, usual)
        main()
    except KeyboardInterrupt:
        _quit()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the work is over
        try:
            sys.stderr.flush()
        except OSError:  # its reader has left, for which Python would change the exit status
            sys.stderr = None
        gc.freeze()  # or the interpreter would search them all once more as it ends


if __name__ == "__main__":
    run()
