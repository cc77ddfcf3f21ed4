"""Where a text file's table starts, and what its columns are, from the head of the file."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from dpsql.errors import FileError
from dpsql.files.load.fields import BLANKS, filled, is_number, records, split
from dpsql.files.load.header import has_known_pair, has_usual_names, is_header, looks_like_data
from dpsql.files.load.rows import counted
from dpsql.files.load.separators import find_separator
from dpsql.files.load.text_file import TextFile, is_comment

MAX_COLUMNS = 1_000  # each costs a few queries; a wider first row is most likely a whole file
MAX_TITLE_LINES = 10  # more than spreadsheets' titles take; longer ones can be made comments

_ONLY_NUMBERS = re.compile(r"[-+0-9.,;|\s]*")


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    start: int = 0  # lines above the header, or above the data if there is no header
    header: list[str] | None = None
    comment_names: list[str] | None = None  # names given in a comment, as in `# lon lat`
    notes: tuple[str, ...] = ()
    from_workbook: bool = False

    @property
    def skipped(self) -> int:
        """Rows above the data."""
        return self.start + (self.header is not None)

    @property
    def family(self) -> str:
        if self.from_workbook:
            return "xlsx"
        return {BLANKS: "edges", "\t": "tsv"}.get(self.separator, "csv")

    def unclear_first_row(self, file: TextFile, reason: str) -> FileError:
        return file.error(
            self.start + 1,
            f"this could be column names or data, as {reason}. "
            f"Say which with --format {self.family}-header or --format {self.family}-no-header.",
        )


def find_layout(file: TextFile, family: str | None, header: bool | None) -> Layout:
    """`family` is edges, csv, tsv or xlsx, and `header` says if there is one; None if unknown."""
    from_workbook = family == "xlsx"
    family = "tsv" if from_workbook else family  # A sheet comes as tab-separated text.
    lines = list(file.head)
    suffixes = {suffix.lower() for suffix in file.path.suffixes}
    spreadsheet = family in ("csv", "tsv") or (family is None and ".tsv" in suffixes)
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE) if lines else None
    if declared:
        lines[0] = ""
    content = [line for line in lines if line.strip(' \t,;|"') and not is_comment(line)]
    separator = declared[1] if declared else {"edges": BLANKS, "tsv": "\t"}.get(family or "")
    separator = separator or find_separator(content, spreadsheet=spreadsheet)
    spreadsheet = spreadsheet or separator not in (BLANKS, "\t")

    layout = _layout(file, lines, separator, header, spreadsheet)
    if separator == "\t" and family != "tsv" and layout.header is None:
        # Edge lists mix tabs with spaces.
        layout = _layout(file, lines, BLANKS, header, spreadsheet=False)
    layout = replace(layout, from_workbook=from_workbook)
    if header is None and layout.header is None:
        _check_first_row_is_data(file, layout)
    if header is None and layout.header is not None:
        _check_header_is_no_title(file, layout, layout.header)
    return layout


def _layout(
    file: TextFile, lines: list[str], separator: str, header: bool | None, spreadsheet: bool
) -> Layout:
    rows = {
        index: values
        for index, line in enumerate(lines)
        if not _is_remark(line, separator) and filled(values := split(line, separator))
    }
    start = _table_start(rows) if rows else len(lines)
    notes = _notes_on_preamble(lines, start, rows)
    if not rows:
        return Layout(separator, 2, start, notes=notes)
    first = rows[start]
    if separator != BLANKS:  # A quoted name may span lines.
        record = next(records((f"{line}\n" for line in lines[start:]), separator, strict=False))
        first = [value.strip(" ") for value in record]
    if len(first) > MAX_COLUMNS:
        raise file.error(
            start + 1, f"more than {MAX_COLUMNS:,} columns. Put each row on a line of its own."
        )
    layout = Layout(separator, len(first), start, notes=notes)
    if is_header(first, spreadsheet=spreadsheet) if header is None else header:
        return replace(layout, header=first)
    return replace(layout, comment_names=_names_in_comment(lines[:start], layout))


def _is_remark(line: str, separator: str) -> bool:
    """A comment, unless it is a header whose first column is called `#`."""
    return is_comment(line) and (separator == BLANKS or not line.startswith(f"#{separator}"))


def _table_start(rows: dict[int, list[str]]) -> int:
    """The index of the first line that is no title."""
    widths = {index: len(filled(values)) for index, values in rows.items()}
    indexes = list(rows)
    # Only text, and only so much of it, can be a title.
    texts = takewhile(lambda index: not _ONLY_NUMBERS.fullmatch("".join(rows[index])), indexes)
    candidates = indexes[: min(len(list(texts)), MAX_TITLE_LINES) + 1]
    for position, index in enumerate(candidates):
        fits = widths[index] > 1 and len(rows[index]) <= len(rows[indexes[-1]]) + 1
        if fits and has_usual_names(rows[index]):
            alike = sum(widths[above] == widths[index] for above in indexes[:position])
            if alike == 0 or (alike == 1 and index - 1 not in rows):
                return index
    # A lone piece of text cannot be an edge or a point. In a list of nodes, it is a row.
    wide = [index for index in indexes if widths[index] > 1]
    if wide and wide[0] in candidates and indexes.index(wide[0]) <= 3 * len(wide):
        return wide[0]
    return indexes[0]


def _notes_on_preamble(lines: list[str], start: int, rows: dict[int, list[str]]) -> tuple[str, ...]:
    notes = [f"Skipped line {index + 1} as a title." for index in rows if index < start]
    if comments := sum(map(is_comment, lines[:start])):
        notes.append(f"Skipped {counted(comments, 'comment line')} at the top.")
    return tuple(notes)


def _names_in_comment(preamble: list[str], layout: Layout) -> list[str] | None:
    comments = [line.lstrip("#% \t") for line in preamble if is_comment(line)]
    names = split(comments[-1], layout.separator) if comments else []
    return names if len(names) == layout.width and has_known_pair(names) else None


def _check_first_row_is_data(file: TextFile, layout: Layout) -> None:
    """Other rows may only refuse the first row's reading. To change it would be to leak."""
    if _starts_with_text_over_numbers(file, layout):
        raise layout.unclear_first_row(file, "it has text where the next rows have numbers")


def _check_header_is_no_title(file: TextFile, layout: Layout, header: list[str]) -> None:
    following = "".join(file.head[layout.skipped : layout.skipped + 1])
    has_gaps = "" in header[1:] or not filled(split(following, layout.separator))
    if has_gaps and not has_usual_names(header) and _starts_with_text_over_numbers(file, layout):
        raise file.error(
            layout.start + 1,
            "this could be the column names, or a title above them. Start a title with #, "
            f"or confirm the names with --format {layout.family}-header.",
        )


def _starts_with_text_over_numbers(file: TextFile, layout: Layout) -> bool:
    rows = [split(line, layout.separator) for line in file.head[layout.skipped :]]
    rows = [row for row in rows if len(row) == layout.width and filled(row)]
    if len(rows) < 2 or looks_like_data(rows[0]):
        return False
    return any(top and all(map(is_number, below)) for top, *below in zip(*rows, strict=True))
