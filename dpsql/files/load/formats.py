"""The readable formats, by the names that `--format` takes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from dpsql.errors import FileError, UsageError
from dpsql.files.load.rows import Rows, one_file
from dpsql.files.load.text import read_matrix_market, read_text
from dpsql.files.load.text_file import TextFile, starts_with
from dpsql.statements import statement

Reader = Callable[[DuckDBPyConnection, Path], Rows]


def read_parquet(connection: DuckDBPyConnection, path: Path) -> Rows:
    return Rows(statement("load/read_parquet", file=one_file(path)))


READERS: dict[str, Reader] = {
    **{
        family + ending: partial(read_text, family=family, header=header)
        for family in ("edges", "csv", "tsv")
        for ending, header in (("", None), ("-header", True), ("-no-header", False))
    },
    "bipartite": partial(read_text, family="edges", bipartite=True),
    "mtx": read_matrix_market,
    "mtx-bipartite": partial(read_matrix_market, bipartite=True),
    "parquet": read_parquet,
}

_FORMAT_OF_SUFFIX = {".csv": "csv", ".mtx": "mtx", ".parquet": "parquet"}
# Read as text, these would give a table of nonsense rather than an error.
_OTHER_SUFFIXES = {
    *(".json", ".jsonl", ".ndjson", ".geojson", ".xml", ".gpx", ".kml", ".gml", ".graphml"),
    *(".gexf", ".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
}


def reader_for(path: Path, format: str | None) -> Reader:
    name = _format_of(path) if format is None else format.lower()
    if name is None:
        return read_text
    if name not in READERS:
        raise UsageError(f"Unknown format {format!r}. Give --format one of: {', '.join(READERS)}.")
    return READERS[name]


def stem_and_suffix(path: Path) -> tuple[str, str]:
    """The file's name without its ending, and that ending in lower case; `.gz` is neither."""
    inner = Path(path.stem) if path.suffix.lower() == ".gz" else path
    return inner.stem, inner.suffix.lower()


def _format_of(path: Path) -> str | None:
    """The format that the file's name or first bytes declare; None for any other text."""
    suffix = stem_and_suffix(path)[1]
    if suffix in _FORMAT_OF_SUFFIX:
        return _FORMAT_OF_SUFFIX[suffix]
    if suffix in _OTHER_SUFFIXES:
        raise FileError(
            f"dpsql does not read {suffix} files. "
            f"Unpack {path.name}, or save it as CSV, Parquet or an edge list."
        )
    if starts_with(path, b"PAR1\x15"):
        return "parquet"
    if "".join(TextFile(path).head[:1]).lower().startswith("%%matrixmarket"):
        return "mtx"
    return None
