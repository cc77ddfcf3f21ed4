"""Tables as Parquet or CSV: one table in a file, or every table of some releases in a folder."""

import re
from contextlib import ExitStack
from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.names import plain_name
from dpsql.db.statements import identifier, literal, statement
from dpsql.errors import DpsqlError, UsageError
from dpsql.export.contents import NO_SHAPES, Handout, Outline, Table, check_whole, object_names
from dpsql.export.single_file import SingleFile, copy_to, mentions
from dpsql.runtime.writing import atomically, check_file

# Text that has apostrophes before a formula gains one more, so that the change can be undone.
_FORMULA = r"^['\s]*[=+\-@]"


class Parquet(SingleFile):
    """One table as Parquet, or as GeoParquet if it has shapes."""

    def fill(self, cursor: Connection, handout: Handout, draft: Path) -> None:
        release, table = handout.release, handout.table
        if table.name in release.drawn and release.about["area_unit"] is not None:
            if drawing := release.drawing(cursor, handout):
                from dpsql.export.map_files import write_geoparquet

                handout.notes += drawing.notes
                return write_geoparquet(cursor, handout, drawing, draft)
            handout.notes += (NO_SHAPES,)
        return _write_parquet(cursor, handout, table, draft)


class Csv(SingleFile):
    about_beside = True

    def fill(self, cursor: Connection, handout: Handout, draft: Path) -> None:
        _write_csv(cursor, handout.table, draft)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._format = "csv" if path.name.lower().endswith("csv") else "parquet"

    def check(self, outlines: list[Outline], replace: bool, kept: list[Path]) -> None:
        check_whole(outlines, "A folder")
        if len({plain_name(outline.name) for outline in outlines}) < len(outlines):
            raise UsageError("Two of these releases would share file names. Use two folders.")
        if self.path.is_dir():
            for name, *_ in outlines:
                for file in self._possible_files(name):
                    check_file(file, replace, kept)
        elif self.path.exists():
            raise DpsqlError(f"{self.path} is a file, not a folder. Choose another path.")
        else:
            check_file(self.path, replace, kept)

    def holds(self, outline: Outline, release_ids: list[str]) -> bool:
        return mentions(self._file(outline.name, "about"), release_ids)

    def write(self, cursor: Connection, handouts: list[Handout]) -> None:
        self.path.mkdir(exist_ok=True)
        stale = {file for each in handouts for file in self._possible_files(each.release.name)}
        with ExitStack() as drafts:  # No file is replaced until all are written.
            for handout in handouts:
                for table in handout.tables.values():
                    file = self._file(handout.release.name, table.name)
                    stale.remove(file)
                    draft = drafts.enter_context(atomically(file))
                    if self._format == "csv":
                        _write_csv(cursor, table, draft)
                    else:
                        _write_parquet(cursor, handout, table, draft)
        for file in stale:  # It would pass for a table of the new release.
            file.unlink(missing_ok=True)

    def _file(self, release: str, table: str) -> Path:
        return self.path / f"{plain_name(release)}.{table}.{self._format}"

    def _possible_files(self, release: str) -> list[Path]:
        return [self._file(release, name) for name in object_names()]


def _write_parquet(cursor: Connection, handout: Handout, table: Table, path: Path) -> None:
    # DuckDB reads a backslash in a text-to-BLOB cast as an escape, so the bytes are made first.
    about = f"encode({literal(handout.about_json())})"
    copy_to(cursor, table.query, path, f"FORMAT parquet, KV_METADATA {{about: {about}}}")


def _write_csv(cursor: Connection, table: Table, path: Path) -> None:
    columns = ", ".join(_inert(column.name, column.type) for column in table.columns)
    copy_to(cursor, f"SELECT {columns} FROM ({table.query})", path, "FORMAT csv, HEADER true")


def _inert(name: str, sql_type: str) -> str:
    """Select a column so that a spreadsheet takes neither its text nor its name for a formula."""
    value = identifier(name)
    if sql_type == "VARCHAR":
        value = statement("export/inert_text", text=value, formula=literal(_FORMULA))
    heading = f"'{name}" if re.match(_FORMULA, name) else name
    return f"{value} AS {identifier(heading)}"
