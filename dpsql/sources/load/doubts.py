"""Staged rows that cast doubt on how a text file was read, such as a second header.

They can only have the file refused. None of them changes how another row is read.
"""

from dpsql.db.statements import literal
from dpsql.errors import FileError
from dpsql.sources.columns import EDGE_PAIRS, known_pairs
from dpsql.sources.load.fields import BLANKS
from dpsql.sources.load.header import has_known_pair, has_usual_names
from dpsql.sources.load.layout import Layout
from dpsql.sources.load.reading import Reading, counted


def check_rows(reading: Reading, layout: Layout, *, confirmed: bool) -> None:
    """Skip repeats of a sure header. Refuse what is unclear, unless a format has `confirmed` it."""
    names = layout.written or []
    if (confirmed or has_usual_names(names)) and (repeats := _delete_repeats(reading, names)):
        text = f"Skipped {counted(repeats, 'repeat')} of the header."
        reading.note(text, "Repeats of the file's header were skipped.")
    if not confirmed and layout.separator != BLANKS and layout.file.may_quote:
        _check_no_row_is_quoted_away(reading, layout)
    if not confirmed and layout.header:
        _check_header(reading, layout, layout.header)
    if layout.separator == BLANKS and (tag := reading.find("c0", "is_marked")):
        if not confirmed:
            raise layout.unclear_comment(tag)
        reading.note(f"Read lines such as the one that starts {tag!r} as rows, not comments.")


def _delete_repeats(reading: Reading, names: list[str]) -> int:
    same = [_spells(f"c{position}", name) for position, name in enumerate(names) if name]
    return reading.delete(" AND ".join(same)) if same else 0


def holds_a_row(column: str, separator: str, width: int) -> str:
    """Return SQL that finds the one valid value which two stray quotes make of the rows between.

    If those rows are whole, that value holds a line break and a full row's separators.
    """
    spans_lines = f"(contains({column}, chr(10)) OR contains({column}, chr(13)))"
    pieces = f"len(string_split({column}, {literal(separator)}))"
    return f"CASE WHEN {spans_lines} THEN {pieces} >= {width} END"


def _check_no_row_is_quoted_away(reading: Reading, layout: Layout) -> None:
    for column in layout.staged_columns:
        is_several = holds_a_row(column, layout.separator, layout.width)
        if value := reading.find(f"left({column}, 40)", is_several):
            raise FileError(
                f"In {layout.file.path.name}, the quoted value that starts {value!r} could be "
                "several rows. Mend its quotes, or confirm it with `dpsql load --format "
                f"{layout.family}-{'header' if layout.header else 'no-header'}`."
            )


def _check_header(reading: Reading, layout: Layout, header: list[str]) -> None:
    """Refuse a presumed header that the rows contradict, and say what was presumed."""
    if pairs := known_pairs(header, EDGE_PAIRS):
        # Both ends must be names, since a flow network may well have a node called source.
        ends = [f"c{header.index(end)}" for end in pairs[0]]
        usual = tuple(name for pair in EDGE_PAIRS for name in pair)
        both = " AND ".join(f"{end} >= 'A' AND lower({end}) IN {usual}" for end in ends)
        if row := reading.find(" || ' ' || ".join(ends), both):
            raise FileError(
                f"In {layout.file.path.name}, the row {row!r} looks like another file's header. "
                "Give joined files the same columns, or keep it with "
                f"`dpsql load --format {layout.family}-header`."
            )
        return
    names = ", ".join(map(literal, header[:2]))
    for column in layout.staged_columns[:2]:
        # Trimming is slow, and a value that starts with a visible ASCII character needs none.
        bare = f"CASE WHEN {column} BETWEEN '!' AND '~' THEN {column} ELSE ltrim({column}) END"
        if name := reading.find(f"trim({column})", f"{bare} IN ({names})"):
            raise layout.unclear_first_row(f"{name!r} is also a value further down")
    if not has_usual_names(header) and _delete_repeats(reading, header):
        raise layout.unclear_first_row("it comes again further down")
    if layout.separator == BLANKS or not has_known_pair(header):
        fix = f"If it is data, load the file with --format {layout.family}-no-header."
        text = f"Took line {layout.start + 1} for column names. {fix}"
        reading.note(text, f"The file's first row was taken for column names. {fix}")


def _spells(column: str, name: str) -> str:
    """Return SQL that finds this name in any case, and perhaps padded or made a comment."""
    bare = f"lower({literal(name.lstrip('#% '))})"
    same = f"trim(ltrim(lower({column}), '#% ')) = {bare}"
    # Trimming is slow, so quicker tests come first. Most values start with a digit, unlike names.
    is_number = "false" if name.lstrip("#% ")[:1].isdigit() else f"{column} BETWEEN '0' AND '9~'"
    return (
        f"CASE WHEN {is_number} THEN false WHEN contains(lower({column}), {bare}) THEN {same} END"
    )
