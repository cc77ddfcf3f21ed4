"""Matching a row's text to a value of a public list.

The match is a function of the list and of that one text, so a row is in one cell at most, and no
row can move another. A loaded column's type does depend on other rows, but `load` gives a type only
if every value keeps its text.
"""

import re
import unicodedata
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from dpsql.db.arrow import arrow_array, numpy_array

UNLISTED = -1

_REMEMBERED_TEXTS = 2**17  # A larger cache is faster on long lists, and takes more memory.
_LOOKALIKES = str.maketrans(
    "\N{RIGHT SINGLE QUOTATION MARK}\N{MINUS SIGN}",
    "'-",
    "\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
    "\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}",
)
# An exponent needs a sign or a fraction, as programs write it, because 2E3 is more likely a code.
# A comma is a decimal point, except that 1,000 must not pass for 1.
_NUMBER = re.compile(
    r"[-+]?[0-9]+(e[-+][0-9]{1,3})?|[-+]?[0-9]*(\.|,(?!000$))[0-9]+(e[-+]?[0-9]{1,3})?"
)


def _visible_form(text: str) -> str:
    """Give texts that look the same in print the same form."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_LOOKALIKES))
    return " ".join(text.split())


def _folded_form(text: str) -> Decimal | int | str:
    """Return a number's exact value, however long it is, or else the text without its case."""
    if len(text) < 20 and text.isascii() and text.isdigit():
        return int(text)  # It equals the Decimal, and is much quicker to make and to hash.
    folded = unicodedata.normalize("NFC", _visible_form(text).casefold())
    return Decimal(folded.replace(",", ".")) if _NUMBER.fullmatch(folded) else folded


# Each form is looser than the one before.
_FORMS: tuple[Callable[[str], Hashable], ...] = (str, _visible_form, _folded_form)


def _places_by(form: Callable[[str], Hashable], texts: list[str]) -> dict[Hashable, int]:
    places: dict[Hashable, int] = {}
    for place, key in enumerate(map(form, texts)):
        places[key] = UNLISTED if key in places else place
    return places


class Matcher:
    """The strictest form that fits decides. A form that two listed values share matches neither."""

    def __init__(self, values: pa.Array | pa.ChunkedArray) -> None:
        texts = list(map(str, values.to_pylist()))
        self._places_by_form = [_places_by(form, texts) for form in _FORMS]
        self._remembered_place = lru_cache(_REMEMBERED_TEXTS)(self._place_of_bytes)

    def outlines(self) -> pa.Table:
        """List each value's letters or number, by which SQL rules out most unlisted texts."""
        forms: dict[Any, int] = self._places_by_form[-1]
        letters = [form.replace(" ", "") if isinstance(form, str) else None for form in forms]
        numbers = [None if isinstance(form, str) else float(form) for form in forms]
        schema = pa.schema({"letters": pa.binary(), "number": pa.float64()})
        return pa.table([letters, numbers], schema=schema)

    def place(self, text: str) -> int:
        """Return the text's position in the list, or `UNLISTED`."""
        for form, places in zip(_FORMS, self._places_by_form, strict=True):
            if (place := places.get(form(text))) is not None:
                return place
        return UNLISTED

    def _place_of_bytes(self, text: bytes) -> int:
        """Arrow data may hold text that is not UTF-8, and no row may make a release fail."""
        return self.place(text.decode(errors="surrogateescape"))

    def places(self, texts: pa.ChunkedArray) -> pa.Array:
        """Place a batch of encoded texts without NULLs. Each distinct one is looked up once."""
        coded = texts.combine_chunks().dictionary_encode()
        distinct = coded.dictionary.to_pylist()
        found = np.fromiter(map(self._remembered_place, distinct), np.int64, len(distinct))
        return arrow_array(found[numpy_array(coded.indices)])
