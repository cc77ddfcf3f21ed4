"""The `dpsql` process. It is short-lived and ours alone, so it may skip what a library cannot."""

import gc
import os
import sys

# DuckDB, Arrow and Numba import these whenever they are installed, which takes a second or so.
_UNUSED = ("pandas", "scipy")


class _Hidden:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in _UNUSED:
            raise ModuleNotFoundError(name=name)


def run() -> None:
    uses_a_server = "DPSQL_FROM" in os.environ or any(
        word.startswith("--from") for word in sys.argv
    )
    if not uses_a_server:  # Spark's client needs pandas
        sys.meta_path.insert(0, _Hidden)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and threads stall
    gc.set_threshold(200_000)  # imports make many objects, and little garbage
    from dpsql.cli import main

    try:
        main()
    finally:
        gc.freeze()  # or the interpreter would search them all once more as it ends


if __name__ == "__main__":
    run()
