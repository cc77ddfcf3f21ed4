"""Handing releases out, as new files that hold nothing else."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from dpsql import catalog
from dpsql.errors import DpsqlError, UsageError
from dpsql.release import Release
from dpsql.statements import literal

Target = str | os.PathLike[str]

_EDGE_LIST_SUFFIXES = (".txt", ".edges", ".edgelist", ".el")


def check_target(kinds: dict[str, str], to: Target, replace: bool, kept: list[Path]) -> None:
    """Refuse an export that could not succeed, or would overwrite one of the `kept` files.

    `kinds` gives each release's kind by name, so that `--out` is checked before it is paid for.
    """
    path = Path(to).expanduser()
    if path.suffix.lower() not in _EDGE_LIST_SUFFIXES or list(kinds.values()) != ["graph"]:
        raise UsageError(f"Export one graph to a file ending in {', '.join(_EDGE_LIST_SUFFIXES)}.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK) or path.is_dir():
        raise DpsqlError(f"Cannot write {path}. Name a file in a folder that you can write to.")
    if not path.exists():
        return
    if any(other.exists() and path.samefile(other) for other in kept):
        raise DpsqlError(f"{path} is a source or the working database. Choose another path.")
    if not replace:
        raise DpsqlError(f"{path} already exists. Choose another path, or pass --replace.")


def export(releases: list[Release], to: Target, replace: bool, kept: list[Path]) -> None:
    if not releases:
        raise UsageError("Name a release to export.")
    path = Path(to).expanduser()
    check_target({release.name: release.kind for release in releases}, to, replace, kept)
    with catalog.own_cursor(releases[0].connection) as cursor:
        try:
            with _atomically(path) as draft, _atomically(Path(f"{path}.about.json")) as about:
                options = "FORMAT csv, DELIMITER ' ', HEADER false"
                cursor.execute(
                    f"COPY {releases[0].schema}.edges TO {literal(str(draft))} ({options})"
                )
                about.write_text(json.dumps(releases[0].about, indent=2, default=str), "utf-8")
        except (OSError, duckdb.Error) as error:
            raise DpsqlError(f"Cannot write {path}: {error}.") from None


@contextmanager
def _atomically(path: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=path.parent, prefix=".dpsql-") as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)
