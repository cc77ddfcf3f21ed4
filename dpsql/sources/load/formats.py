"""The readable formats, by the names that `--format` takes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from dpsql.errors import FileError, UsageError
from dpsql.sources.load.geojson import read_geojson
from dpsql.sources.load.parquet import read_geoparquet, read_parquet
from dpsql.sources.load.rows import Rows
from dpsql.sources.load.text import read_matrix_market, read_text
from dpsql.sources.load.text_file import TextFile, starts_with
from dpsql.sources.load.workbook import read_workbook

Reader = Callable[..., Rows]  # of a connection and a path, and for text also `null`

_HEADER_ENDINGS = {"": None, "-header": True, "-no-header": False}

READERS: dict[str, Reader] = {
    **{
        family + ending: partial(read_text, family=family, header=header)
        for family in ("edges", "csv", "tsv", "bipartite")
        for ending, header in _HEADER_ENDINGS.items()
    },
    **{
        "xlsx" + ending: partial(read_workbook, header=header)
        for ending, header in _HEADER_ENDINGS.items()
    },
    "mtx": read_matrix_market,
    "mtx-bipartite": partial(read_matrix_market, bipartite=True),
    "parquet": read_parquet,
    "geoparquet": read_geoparquet,
    "geojson": read_geojson,
}

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".mtx": "mtx",
    ".parquet": "geoparquet",
    ".geojson": "geojson",
    ".json": "geojson",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}
# Read as text, these would give a table of nonsense rather than an error.
_OTHER_SUFFIXES = {
    *(".jsonl", ".ndjson", ".geojsonl", ".xml", ".gpx", ".kml", ".gml", ".graphml"),
    *(".gexf", ".xls", ".ods", ".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
}


def reader_for(path: Path, format: str | None) -> Reader:
    name = _format_of(path) if format is None else format.lower()
    if name is None:
        return read_text
    if name not in READERS:
        raise UsageError(f"Unknown format {format!r}. Give --format one of: {', '.join(READERS)}.")
    return READERS[name]


def is_text(path: Path, format: str | None = None) -> bool:
    """Whether the file is read by the rules for text, as it has no nulls of its own."""
    return reader_for(path, format) not in (read_parquet, read_geoparquet, read_geojson)


def check_null(null: str | None, *inputs: object, format: str | None = None) -> None:
    files = (file for file in inputs if isinstance(file, Path))
    if null is not None and not any(is_text(file, format) for file in files):
        raise UsageError(
            "--null applies to reading a text file or workbook. Leave it out. "
            "For a table, give it to `dpsql load`, or use nullif() in a view."
        )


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
        return "geoparquet"
    if "".join(TextFile(path).head[:1]).lower().startswith("%%matrixmarket"):
        return "mtx"
    return None
