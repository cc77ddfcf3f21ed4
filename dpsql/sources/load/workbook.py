"""The reader of Excel workbooks: one sheet, read by the rules for text."""

import csv
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from dpsql.errors import FileError
from dpsql.sources.load.fields import filled
from dpsql.sources.load.files import Part, as_file_error
from dpsql.sources.load.header import looks_like_data
from dpsql.sources.load.reading import Reading, Rows
from dpsql.sources.load.text import read_text


def read_workbook(reading: Reading, parts: list[Part], family: str, header: bool | None) -> Rows:
    with TemporaryDirectory(prefix="dpsql-") as folder:
        copies = [_as_text(part, reading.layer, Path(mkdtemp(dir=folder))) for part in parts]
        return read_text(reading, copies, family, header)


def _as_text(part: Part, layer: str | None, folder: Path) -> Part:
    rows = _sheet(part, layer)
    margin = _margin(rows, part.path.name)
    copy = folder / part.path.name  # Errors name the file.
    with copy.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t").writerows(map(_text, row[margin:]) for row in rows)
    return part._replace(path=copy)


def _margin(rows: list[list[Any]], name: str) -> int:
    """Count the empty columns at the left, unless a single row decides how many there are."""
    margin = next((i for i, cells in enumerate(zip(*rows, strict=True)) if set(cells) != {""}), 0)
    numbers = [number for number, row in enumerate(rows, 1) if row and row[margin] != ""]
    if len(numbers) == 1:
        top, *others = (row for row in rows if set(row) != {""})
        values = filled(list(map(_text, top)))
        is_heading = top[margin] != "" and (len(values) == 1 or not looks_like_data(values))
        if others and not is_heading:
            raise FileError(
                f"In {name}, row {numbers[0]} has the only value to the left of the table. "
                "Delete that value, or give its column a name."
            )
    return margin


def _sheet(part: Part, layer: str | None) -> list[list[Any]]:
    from python_calamine import CalamineError, CalamineWorkbook

    path, fix = part.path, "Save it again as .xlsx, without a password."
    errors = as_file_error(f"{path.name} is not a readable workbook", fix, CalamineError)
    with errors, path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
        sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
    used = [sheet for sheet in sheets if sheet.height]
    names = ", ".join(shlex.quote(sheet.name) for sheet in used)
    if named := [sheet for sheet in sheets if layer and sheet.name.lower() == layer.lower()]:
        used = named
    elif layer is not None and not (part.unpacked and layer in (path.name, path.stem)):
        raise FileError(f"{path.name} has no sheet {layer!r}. Give --layer one of: {names}.")
    if len(used) > 1:
        raise FileError(
            f"{path.name} has several sheets with content. Give --layer one of: {names}. "
            "If it is a public list, save its sheet as a file of its own instead."
        )
    # With the empty rows at the top, so that messages count rows as the spreadsheet does.
    return used[0].to_python(skip_empty_area=False) if used else []


def _text(cell: object) -> str:
    """A workbook stores every number as a float, so 7 comes back as 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
