"""A kernel runs whatever has become of its cache."""

import errno
import os
import runpy
from pathlib import Path

import pytest
from numba.core import caching

import dpsql


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Define a kernel afresh, as a new process would, and call it."""
    monkeypatch.setattr(caching.config, "CACHE_DIR", str(tmp_path / "cache"))

    def run(answer):
        source = tmp_path / "module.py"
        source.write_text(
            f"from dpsql.runtime.kernels import kernel\n@kernel()\ndef f(): return {answer}"
        )
        os.utime(source, (answer, answer))
        function = runpy.run_path(str(source), run_name=__name__)["f"]
        assert function() == answer
        return "loaded" if function.stats.cache_hits else "compiled"

    return run


def failing(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_cache_is_used_and_mended(run, tmp_path):
    assert [run(1), run(1)] == ["compiled", "loaded"]
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(b"")
    assert [run(1), run(1), run(1)][-1] == "loaded"


def test_a_full_disk_fails_nothing_and_revives_no_old_code(run, monkeypatch):
    run(1)
    with monkeypatch.context() as patch:
        patch.setattr(caching.IndexDataCacheFile, "_save_data", failing(errno.ENOSPC))
        run(2)
    run(2)


def test_no_folder_may_be_written(run, monkeypatch):
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", failing(errno.EROFS))
    assert [run(1), run(1)] == ["compiled", "compiled"]


def test_no_kernel_asks_numba_for_a_cache_itself():
    sources = Path(dpsql.__file__).parent.rglob("*.py")
    assert [file.name for file in sources if "cache=True" in file.read_text("utf-8")] == []
