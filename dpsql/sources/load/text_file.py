"""A text file, plain or gzipped, as Python reads it: for its head, and to explain a failure."""

import codecs
import gzip
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dpsql.errors import FileError, UsageError

MAX_LINE_BYTES = 2_000_000  # DuckDB's default, well inside its read buffer
HEAD_LINES = 200  # This many lines with content outnumber those of any title.

_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # NUL, or a byte that UTF-8 could not decode


class EncodingError(FileError):
    """Its arguments are the problem and the fix, because a public list needs another fix."""

    def __str__(self) -> str:
        return " ".join(self.args)


def starts_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(signature)) == signature


def is_comment(line: str) -> bool:
    return line.lstrip(" \t").startswith(("#", "%"))


class TextFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.gzipped = starts_with(path, b"\x1f\x8b")
        self.may_quote = True  # `needs_tidying` finds out, if it reads the whole file.

    def error(self, line: int, problem: str) -> FileError:
        return FileError(f"{self.path.name}, line {line}: {problem}")

    @cached_property
    def head(self) -> list[str]:
        """The first lines, without their endings: all leading comments and some content."""
        lines: list[str] = []
        with_content = 0
        for line in self.lines():
            lines.append(line.rstrip("\r\n"))
            with_content += bool(line.strip(" \t\r\n,;")) and not is_comment(line)
            if with_content == HEAD_LINES:
                break
        return lines

    def lines(self) -> Iterator[str]:
        """Give every line, and raise at one that is too long or not UTF-8."""
        with self.open("rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), ""), 1):
                if _NOT_TEXT.search(line):
                    raise EncodingError(
                        f"{self.path.name}, line {number}: this is not UTF-8 text, or it holds a "
                        "NUL byte.",
                        "Name the file's encoding, such as --encoding cp1252 (Excel's CSV) or "
                        "--encoding utf-16 (its Unicode text).",
                    )
                if len(line.encode()) >= MAX_LINE_BYTES:
                    raise self.error(
                        number,
                        f"the line reaches the limit of {MAX_LINE_BYTES:,} bytes. "
                        "Put each row on a line of its own, and leave out very long values.",
                    )
                yield line.removeprefix("\ufeff")  # Each of several joined files may bring one.

    def needs_tidying(self, *, quoting: bool) -> bool:
        """Tell whether DuckDB could misread the file without raising an error.

        It can lose rows if the lines that it skips have mixed endings, or if a line or a quoted
        value outgrows its buffer, and it keeps a late byte order mark. This pass also refuses a
        cut-off gzip file, which DuckDB 1.5 reads as if it were whole.
        """
        head = islice(self.lines(), len(self.head))
        if len({line[len(line.rstrip("\r\n")) :] for line in head} - {""}) > 1:
            return True
        stretch, quotes = MAX_LINE_BYTES // 2, 0
        before, has_quote = b"", False
        with self.open("rb") as stream:
            while chunk := stream.read(stretch):
                # One byte is far quicker to search for than three.
                if b"\xbf" in chunk and (before + chunk).find(codecs.BOM_UTF8, 1) > 0:
                    return True
                before, quoted = chunk[-3:], b'"' in chunk
                has_quote |= quoted
                if len(chunk) < stretch:
                    break
                if b"\n" not in chunk and b"\r" not in chunk:
                    return True
                if quoting and quoted:
                    quotes += chunk.count(b'"')
                elif quotes % 2:
                    return True
        self.may_quote = has_quote
        return False

    @contextmanager
    def open(self, mode: str, **options: Any) -> Iterator[Any]:
        try:
            with (gzip.open if self.gzipped else open)(self.path, mode, **options) as stream:
                yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise FileError(
                f"{self.path.name} is a damaged or cut-off gzip file. Copy or compress it again."
            ) from error


@contextmanager
def as_utf8(path: Path, encoding: str | None) -> Iterator[TextFile]:
    """Give the file, or a private UTF-8 copy of the same name: DuckDB reads few encodings."""
    if encoding is None:
        yield TextFile(path)
        return
    if not codecs.lookup(encoding).name.startswith("utf-8") and _has_utf8_accents(path):
        raise EncodingError(
            f"{path.name} is UTF-8 text, which {encoding} would garble.",
            "Leave out --encoding, and save any file that needs it as UTF-8.",
        )
    with TemporaryDirectory(prefix="dpsql-") as private_folder:
        copy = Path(private_folder, path.name)
        try:
            with (
                TextFile(path).open("rt", encoding=encoding, newline="") as stream,
                copy.open("w", encoding="utf-8", newline="") as target,
            ):
                shutil.copyfileobj(stream, target)
        except UnicodeError as error:
            raise EncodingError(
                f"{path.name} is not {encoding} text ({error}).", "Give another --encoding."
            ) from error
        yield TextFile(copy)


def _has_utf8_accents(path: Path) -> bool:
    """Encodings such as cp1252 decode almost any bytes, so they never fail on the wrong file."""
    with suppress(UnicodeError), TextFile(path).open("rt", encoding="utf-8") as stream:
        return False in {chunk.isascii() for chunk in iter(lambda: stream.read(2**20), "")}
    return False


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(
            f"Unknown encoding {encoding!r}. Give --encoding one such as cp1252 or utf-16."
        ) from None
