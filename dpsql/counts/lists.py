"""Reading a public list of values as a key, and refusing values that no row could match."""

import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from dpsql.counts.layout import Key
from dpsql.db.arrow import numbered, numpy_array
from dpsql.db.catalog import Connection
from dpsql.db.opening import scratch_database
from dpsql.db.sql_types import is_integer, is_numeric
from dpsql.db.statements import statement
from dpsql.errors import FileError, UsageError
from dpsql.privacy.matching import UNLISTED, Matcher
from dpsql.public.keys import Keys, Listing, as_loaded, is_from_text, read_keys
from dpsql.publish.coordinates import ROWS_SAMPLED
from dpsql.publish.options import Options
from dpsql.runtime.arguments import check_location
from dpsql.sources.columns import find_column
from dpsql.sources.inputs import Input, Role, typed_rows
from dpsql.sources.source import Source


def listed_key(
    connection: Connection, source: Source, options: Options, name: str, given: Any
) -> tuple[Key, str, Keys]:
    """Read the list of one `--by`, and find the rows' column."""
    column = find_column(list(source.types), name, "--by")
    heading = name
    if isinstance(given, str):
        given, heading = _file_and_column(given[1:], name)
    listing = Listing("--by", given, None, options.null, heading, None, options.encoding)
    keys = read_keys(connection, listing, source)
    if not len(keys):
        raise UsageError(f"--by {name} has no values. List at least one.")
    check_list(f"--by {name}", keys, source, column)
    return Key(name, keys.values), column, keys


def _file_and_column(text: str, name: str) -> tuple[Path, str]:
    """Split FILE:COLUMN at the last colon that follows a file's path. Either may hold colons."""
    check_location("--by", text)
    colons = [found.start() for found in re.finditer(":", text)]
    for end in (len(text), *reversed(colons)):
        if end and Path(text[:end]).expanduser().exists():
            return Path(text[:end]), text[end + 1 :] or name
    return Path(text), name


def check_list(lister: str, keys: Keys, source: Source, column: str) -> None:
    """Refuse a list that the rows' column cannot be matched to. `lister` is its option."""
    _check_rows_can_match(lister, keys, source.types[column])
    if keys.values.type != pa.int64() and is_from_text(source):
        _check_loading_keeps_apart(lister, keys)


def check_some_row_is_listed(source: Source, column: str, keys: Keys, flag: str) -> None:
    """Refuse a column in which no row names a polygon. The search ends at the first that does."""
    matcher = Matcher(keys.values)
    probe = source.reading({"zone": Input(column, Role.KEY)}, copied=True)
    for first in (ROWS_SAMPLED, None):
        with probe.local_snapshot(first) as snapshot:
            query = f"SELECT DISTINCT encode(zone) FROM {snapshot.rows} WHERE zone IS NOT NULL"
            texts = snapshot.fetch_table(query)[0]
        if not len(texts) and first is None:
            return
        if len(texts) and numpy_array(matcher.places(texts)).max() != UNLISTED:
            return
    raise FileError(
        f"No value in {column!r} is the key of a polygon, such as {keys.values[0].as_py()!r}. Give "
        f"{flag} the column that names them, or --key the property that the rows use."
    )


def _check_rows_can_match(lister: str, keys: Keys, column_type: str) -> None:
    """Refuse a value such as yes for true, which a column of this type holds in another form."""
    if column_type != "BOOLEAN" and not is_numeric(column_type):
        return
    if is_integer(column_type) and keys.values.type == pa.int64():
        return
    for listed in map(str, keys.values.to_pylist()):
        if re.fullmatch("-?[0-9]+,000", listed):
            raise UsageError(
                f"{lister} lists {listed!r}, which could be {listed[:-4]} or "
                f"{listed.replace(',', '')}. List it without the comma."
            )
    # Integers are cast through DOUBLE, which does not round 1.5 to a value that rows can have.
    kind = "DOUBLE" if is_integer(column_type) or column_type == "DECIMAL()" else column_type
    inputs = {"id": Input("id", Role.KEY), "spelled": Input("value", Role.KEY)}
    typed = f"(SELECT id, TRY_CAST(id AS {kind}) AS value FROM listed)"
    rows = typed_rows(typed, inputs, {"id": "VARCHAR", "value": kind})
    with scratch_database() as scratch:
        scratch.register("listed", numbered(keys.values))
        respelled = scratch.execute(statement("sources/respelled", rows=rows)).fetchall()
    if not respelled:
        return
    matcher = Matcher(keys.values)
    for listed, spelled in respelled:
        if matcher.place(spelled) == UNLISTED:
            raise UsageError(
                f"{lister} lists {listed!r}, which no row can match. List it as {spelled!r}."
            )


def _check_loading_keeps_apart(lister: str, keys: Keys) -> None:
    """Rows of 250.0 are loaded as 250, so a list that has both would get them in the wrong cell."""
    matcher = Matcher(keys.values)
    pairs = zip(keys.values.to_pylist(), as_loaded(keys.values).to_pylist(), strict=True)
    for place, (listed, loaded) in enumerate(pairs):
        if loaded != listed and matcher.place(loaded) != place:
            raise UsageError(
                f"{lister} lists {listed!r} and another spelling of {loaded}, which are one "
                "value in a text file. List just one, or release from Parquet or a table in which "
                "the column is text."
            )
