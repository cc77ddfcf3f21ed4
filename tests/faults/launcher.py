"""A warm process that forks one child per command, and does that child the harm it is asked for.

It reads one JSON job a line and answers with one line. A job has `folder`, `arguments`, and any of:

- `signal` and `step`: send the signal just before that step. A step is the start, a statement other
  than a SELECT, a commit, a close, a rename or a draw of random bytes (which is inside a UDF).
- `delay`: send it that many seconds into the step instead.
- `file_size`: no file may grow past this. With `torn`, the write that tries is cut short and fatal.
- `seed`: for the noise, so that a command takes the same steps each time.
- `memory`: bytes of private memory beyond what the warm process holds.
"""

import gc
import itertools
import json
import os
import re
import resource
import select
import signal
import sys
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

import dpsql
from dpsql.cli import main
from dpsql.privacy import randomness

HANG_SECONDS = 60


def warm_up():
    """Import and compile everything once. No connection may outlive this: threads do not fork."""
    with TemporaryDirectory() as folder, dpsql.connect(":memory:") as db:
        pairs = Path(folder, "pairs.txt")
        np.savetxt(pairs, np.random.default_rng(0).integers(40, size=(300, 2)), fmt="%d")
        db.release_graph(pairs, 10, out=Path(folder, "out.txt"))
        db.release_points(
            pairs, 1, protect="row", x="src", y="dst", bounds=(0, 0, 40, 40), replace=True
        )


def watch_steps(before_step):
    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*arguments, **keywords):
            if name != "execute" or not re.match(
                r"SELECT|USE|SET|FROM|-- A cursor", str(arguments[1])
            ):
                before_step(name)
            return original(*arguments, **keywords)

        setattr(owner, name, watched)

    for name in ("execute", "executemany", "commit"):
        watch(duckdb.DuckDBPyConnection, name)
    for name in ("fsync", "replace", "link"):
        watch(os, name)
    watch(dpsql.Database, "close")
    watch(randomness, "secure_bytes")


def set_limits(job):
    def limit(kind, value):
        resource.setrlimit(kind, (value, value))

    limit(resource.RLIMIT_CORE, 0)
    if "file_size" in job:
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if job.get("torn") else signal.SIG_IGN)
        limit(resource.RLIMIT_FSIZE, job["file_size"])
    if "memory" in job:
        held = re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]
        limit(resource.RLIMIT_DATA, int(held) * 1024 + job["memory"])


def run_child(job, pipe):
    """Steps and errors go down one pipe, which no limit on file size affects."""
    os.chdir(job["folder"])
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(pipe, 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    randomness.secure_bytes = np.random.default_rng(job.get("seed", 0)).bytes
    steps = itertools.count()

    def before_step(name):
        os.write(pipe, f"<{name}>".encode())
        if next(steps) == job.get("step"):
            if "delay" in job:
                os.write(pipe, b"\0")
            else:
                os.kill(os.getpid(), job["signal"])

    watch_steps(before_step)
    before_step("start")
    set_limits(job)
    try:
        main(job["arguments"])
    except SystemExit as stopped:
        os._exit(stopped.code)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(99)


def run(job):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        run_child(job, writing)
    os.close(writing)
    said = b""
    while select.select([reading], [], [], HANG_SECONDS)[0]:
        if not (more := os.read(reading, 1 << 16)):
            break
        said += more
        if b"\0" in more:
            time.sleep(job["delay"])
            os.kill(child, job["signal"])
    else:
        os.kill(child, signal.SIGKILL)
        said += b"Traceback: the command hung"
    os.close(reading)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    text, step = said.decode(errors="replace"), r"<([a-z_]+)>\0?"
    return {"status": status, "err": re.sub(step, "", text), "steps": re.findall(step, text)}


if __name__ == "__main__":
    warm_up()
    gc.freeze()  # or each child's collector would copy the whole heap
    for line in sys.stdin:
        print(json.dumps(run(json.loads(line))), flush=True)
