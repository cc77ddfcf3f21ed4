"""What the formats that hold one release in one file have in common."""

import re
import shutil
from abc import ABC, abstractmethod
from contextlib import ExitStack
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from dpsql.db.catalog import Connection
from dpsql.db.statements import literal
from dpsql.errors import UsageError
from dpsql.export.contents import Handout, Outline
from dpsql.releases.kinds import part_of
from dpsql.runtime.writing import atomically, check_file


class SingleFile(ABC):
    about_beside = False  # A format with no place for `about` gets a JSON file beside it.
    bad_id: re.Pattern[str] | None = None  # The format cannot hold an id that matches this.
    bad_id_cause = ""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sidecar = Path(f"{path}.about.json")

    @abstractmethod
    def fill(self, cursor: Connection, handout: Handout, draft: Path) -> None:
        """Write the file as `draft`, which then takes the target's place."""

    def check(self, outlines: list[Outline], replace: bool, kept: list[Path]) -> None:
        if len(outlines) > 1:
            raise UsageError(
                f"A {self.path.suffix} file holds one release. "
                "Export several to a .duckdb file, a folder or a database URL."
            )
        self.check_ids(outlines[0].texts)
        check_file(self.path, replace, kept)
        if self.about_beside:
            check_file(self._sidecar, replace, kept)

    def holds(self, outline: Outline, release_ids: list[str]) -> bool:
        described = self._sidecar if self.about_beside else self.path
        table = outline.table or part_of(outline.kind, "Release").needed[0]
        return mentions(described, release_ids) and mentions(described, [f'"table": "{table}"'])

    def check_ids(self, ids: list[str]) -> None:
        for text in filter(self.bad_id.search, ids) if self.bad_id else ():
            raise UsageError(
                f"A {self.path.suffix} file cannot hold the id {text!r}: {self.bad_id_cause}. "
                "Export to a .parquet or .csv file."
            )

    def write(self, cursor: Connection, handouts: list[Handout]) -> None:
        (handout,) = handouts
        with ExitStack() as drafts:
            if self.about_beside:
                about = drafts.enter_context(atomically(self._sidecar))
                about.write_text(handout.about_json(indent=2) + "\n", "utf-8")
            self.fill(cursor, handout, drafts.enter_context(atomically(self.path)))


def mentions(path: Path, texts: list[str]) -> bool:
    """Tell whether a file has one of these texts. Each format has `about` as plain text."""
    if not (path.is_file() and path.stat().st_size):
        return False
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        return any(content.find(each.encode()) >= 0 for each in texts)


def copy_to(cursor: Connection, query: str, path: Path, options: str) -> None:
    cursor.execute(f"COPY ({query}) TO {literal(str(path))} ({options})")


def append_lines(cursor: Connection, query: str, file: BinaryIO, skip_bytes: int = 0) -> None:
    """Add the query's one text column to an open file, a line a row, at DuckDB's speed."""
    with TemporaryDirectory(dir=Path(file.name).parent) as folder:
        part = Path(folder, "lines")
        copy_to(cursor, query, part, "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''")
        with part.open("rb") as lines:
            lines.seek(skip_bytes)
            shutil.copyfileobj(lines, file)
