"""Where a text file's table starts, and what its columns are, from the head of the file."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

from dpsql.errors import FileError
from dpsql.sources.load.fields import BLANKS, filled, is_number, records, split, tagged_values
from dpsql.sources.load.header import has_known_pair, has_usual_names, is_header, looks_like_data
from dpsql.sources.load.reading import Reading, counted
from dpsql.sources.load.separators import find_separator
from dpsql.sources.load.text_file import TextFile, is_comment

MAX_COLUMNS = 1_000  # each costs a few queries; a wider first row is most likely a whole file
MAX_TITLE_LINES = 10  # more than spreadsheets' titles take; longer ones can be made comments

_KONECT = re.compile(r"%\s*(sym|asym|bip)\b")
_FROM_TO = re.compile(r"from_?(node)?_?(id)? to_?(node)?_?(id)?\b", re.IGNORECASE)
_ONLY_NUMBERS = re.compile(r"[-+0-9.,;|\s]*")


@dataclass(frozen=True)
class Layout:
    file: TextFile
    separator: str
    width: int
    start: int = 0  # lines above the header, or above the data if there is no header
    header: list[str] | None = None
    written: list[str] | None = None  # the names in the header, or in a comment like `# lon lat`
    ends_first: bool = False  # the format says that the first two columns are an edge's ends
    family: str = "csv"  # its --format, without -header or -no-header

    @property
    def skipped(self) -> int:
        """The number of lines above the data."""
        return self.start + (self.header is not None)

    @property
    def is_list(self) -> bool:
        """Whether the table has one column. A stray value in a sheet adds an unnamed one."""
        return (len(filled(self.header)) if self.header else self.width) < 2

    @property
    def staged_columns(self) -> list[str]:
        return [f"c{position}" for position in range(self.width)]

    def unclear_first_row(self, reason: str) -> FileError:
        return self.file.error(
            self.start + 1,
            f"this could be column names or data, as {reason}. Say which to `dpsql load`, "
            f"with --format {self.family}-header or --format {self.family}-no-header.",
        )

    def unclear_comment(self, value: str) -> FileError:
        is_above = any(value in line for line in self.file.head[: self.start])
        ending = "header" if self.header and not is_above else "no-header"
        return FileError(
            f"In {self.file.path.name}, the line that starts {value[:40]!r} could be a comment or "
            "a row. Put a space after a comment's # or %, and none of these marks before column "
            f"names. To read such lines as rows, use `dpsql load --format {self.family}-{ending}`."
        )


def find_layout(
    reading: Reading, file: TextFile, family: str | None, header: bool | None
) -> Layout:
    """`family` is a format without its ending, and `header` says if there is one, if known."""
    own_family = family if family in ("xlsx", "bipartite") else None
    ends_first = family in ("edges", "bipartite")
    suffixes = {suffix.lower() for suffix in file.path.suffixes}
    if own_family:  # A sheet comes as tab-separated text, and two sides as any text.
        family = "tsv" if family == "xlsx" else "csv" if ".csv" in suffixes else None
    lines = list(file.head)
    spreadsheet = family in ("csv", "tsv") or (family is None and ".tsv" in suffixes)
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE) if lines else None
    if declared:
        lines[0] = ""
    content = [line for line in lines if line.strip(' \t,;|"') and not is_comment(line)]
    content = content or [line for line in lines if tagged_values(line, BLANKS)]
    separator = declared[1] if declared else {"edges": BLANKS, "tsv": "\t"}.get(family or "")
    separator = separator or find_separator(content, spreadsheet=spreadsheet)
    spreadsheet = spreadsheet or separator not in (BLANKS, "\t")

    layout = _layout(file, lines, separator, header, spreadsheet)
    if separator == "\t" and family != "tsv" and layout.header is None:
        # Edge lists mix tabs with spaces.
        layout = _layout(file, lines, BLANKS, header, spreadsheet=False)
    ends_first = ends_first or _declares_ends(lines, layout)
    family = own_family or {BLANKS: "edges", "\t": "tsv"}.get(layout.separator, "csv")
    layout = replace(layout, family=family, ends_first=ends_first)
    layout = _with_tagged_rows(layout, confirmed=header is False)
    _check_title(layout, lines)
    if header is None:
        _check_first_row(layout)
    for number, line in enumerate(lines[: layout.start], 1):
        if _values(line, layout.separator):
            caveat = "Text above the file's table was skipped as a title."
            reading.note(f"Skipped line {number} as a title.", caveat)
    note_comments(reading, sum(map(is_comment, lines[: layout.start])), "at the top")
    return layout


def note_comments(reading: Reading, count: int, where: str) -> None:
    if count:
        text = f"Skipped {counted(count, 'comment line')} {where}."
        reading.note(text, "Lines that start with # or % were skipped as comments.")


def _layout(
    file: TextFile, lines: list[str], separator: str, header: bool | None, spreadsheet: bool
) -> Layout:
    rows = {n: values for n, line in enumerate(lines) if (values := _values(line, separator))}
    if not rows:
        tagged = (len(values) for line in lines if (values := tagged_values(line, separator)))
        return Layout(file, separator, next(tagged, 2), len(lines))
    start = _table_start(rows)
    first = rows[start]
    if separator != BLANKS:  # A quoted name may span lines.
        record = next(records((f"{line}\n" for line in lines[start:]), separator, strict=False))
        first = [value.strip(" ") for value in record]
    if len(first) > MAX_COLUMNS:
        raise file.error(
            start + 1, f"more than {MAX_COLUMNS:,} columns. Put each row on a line of its own."
        )
    if is_header(first, spreadsheet=spreadsheet) if header is None else header:
        return Layout(file, separator, len(first), start, header=first, written=first)
    names = _last_comment(lines[:start], separator)
    is_named = len(names) == len(first) and has_known_pair(names)
    return Layout(file, separator, len(first), start, written=names if is_named else None)


def _values(line: str, separator: str) -> list[str]:
    """Split a line, unless it is blank or a comment. A header's first column may be called `#`."""
    is_remark = is_comment(line) and not line.startswith(f"#{separator}")
    return values if not is_remark and filled(values := split(line, separator)) else []


def _table_start(rows: dict[int, list[str]]) -> int:
    """Return the index of the first line that is not part of a title."""
    widths = {index: len(filled(values)) for index, values in rows.items()}
    indexes = list(rows)
    # Only text, and only so much of it, can be a title.
    texts = takewhile(lambda index: not _ONLY_NUMBERS.fullmatch("".join(rows[index])), indexes)
    candidates = indexes[: min(len(list(texts)), MAX_TITLE_LINES) + 1]
    # A row of usual names is the header, unless rows of its width come right above it.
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


def _with_tagged_rows(layout: Layout, *, confirmed: bool) -> Layout:
    """Start at a line such as `#rain #sun` if it is `confirmed` as a row, or else refuse it."""
    if layout.header and has_usual_names(layout.header):
        return layout  # No row stands above a sure header.
    for index, line in enumerate(layout.file.head[: layout.start]):
        values = tagged_values(line, layout.separator)
        if len(values) != layout.width or _KONECT.match(line):
            continue
        if has_usual_names([values[0].lstrip("#%"), *values[1:]]) and not layout.header:
            continue
        if not confirmed:
            raise layout.unclear_comment(values[0])
        return replace(layout, start=index)
    return layout


def _last_comment(preamble: list[str], separator: str) -> list[str]:
    comments = [line.lstrip("#% \t") for line in preamble if is_comment(line)]
    return split(comments[-1], separator) if comments else []


def _declares_ends(lines: list[str], layout: Layout) -> bool:
    """Whether the file is in KONECT's, SNAP's or networkx's form, which start with the ends."""
    if layout.start >= len(lines):
        return False
    names = " ".join(_last_comment(lines[: layout.start], layout.separator))
    attributes = "".join(split(lines[layout.start], layout.separator)[2:])
    is_networkx = layout.width == 3 and re.fullmatch(r"\{.*\}\s*", attributes)
    return bool(_KONECT.match(lines[0]) or _FROM_TO.match(names) or is_networkx)


def _check_title(layout: Layout, lines: list[str]) -> None:
    """Refuse a title that, without the line below it, would be read as a part of the table."""
    rows = [_values(line, layout.separator) for line in lines]
    below = [len(filled(row)) for row in rows[layout.skipped :] if row]
    lone_values_follow = bool(below) and 2 * below.count(1) > len(below)
    for number, row in enumerate(rows[: layout.start], 1):
        if len(row) == layout.width and (
            layout.header is None
            or len(filled(row)) > len(filled(layout.header))
            or lone_values_follow
        ):
            raise layout.file.error(
                number,
                "this could be a title, or a part of the table. Start a title with '# '. "
                f"Otherwise, name every column in the first line, and move line {layout.start + 1} "
                "to the end.",
            )


def _check_first_row(layout: Layout) -> None:
    """Refuse a presumed reading of the first row if text over numbers contradicts it.

    Other rows may only refuse that reading. If they could change it, one row would move others.
    """
    lines = [split(line, layout.separator) for line in layout.file.head[layout.skipped :]]
    rows = [row for row in lines if len(row) == layout.width and filled(row)]
    if len(rows) < 2 or looks_like_data(rows[0]):
        return
    if not any(top and all(map(is_number, below)) for top, *below in zip(*rows, strict=True)):
        return
    if layout.header is None:
        raise layout.unclear_first_row("it has text where the next rows have numbers")
    if ("" in layout.header[1:] or not filled(lines[0])) and not has_usual_names(layout.header):
        raise layout.file.error(
            layout.start + 1,
            "this could be the column names, or a title above them. Start a title with '# ', "
            f"or confirm the names with `dpsql load --format {layout.family}-header`.",
        )
