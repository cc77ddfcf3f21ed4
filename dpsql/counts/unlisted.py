"""The values that were found for unlisted columns: which to publish, and what to say of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dpsql.counts.domain import joint_name
from dpsql.counts.options import Options
from dpsql.db.arrow import arrow_array, numpy_array
from dpsql.privacy.noisy import FoundKeys
from dpsql.releases.notes import ReleaseWarning, WarningKind
from dpsql.releases.store import Contents
from dpsql.sources.columns import as_numbers


class Found(NamedTuple):
    """The keys to publish. All of it is post-processing of the keys that passed the threshold."""

    reading: FoundKeys  # The keys are sorted. A column is text, unless all its values are integers.
    cutoff: float  # A key is here if its noisy count was above this.
    crowded_out: int  # This many more passed the threshold, but the table had no room for them.

    @classmethod
    def of(cls, passed: FoundKeys, room: int) -> Self:
        """Keep at most `room` keys, which are those with the largest noisy counts."""
        ranked = np.argsort(-passed.values, kind="stable")
        kept, others = ranked[:room], ranked[room:]
        names = passed.found.column_names
        found = pa.table([*map(_typed, passed.found.take(arrow_array(kept)).columns)], names)
        order = pc.sort_indices(found, [(name, "ascending") for name in names])
        rows = kept[numpy_array(order)]
        reading = replace(
            passed,
            values=passed.values[rows],
            scales=passed.scales[rows],
            found=found.take(order),
        )
        cutoff = passed.values[others].max(initial=passed.threshold)
        return cls(reading, float(cutoff), len(others))

    @property
    def size(self) -> int:
        return len(self.reading.values)

    @property
    def even_chance(self) -> int:
        """A key with this many rows or votes is found at least half of the time."""
        return int(self.cutoff) + 1


def _typed(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Choose the type from the found values, since the source's type can depend on other rows."""
    texts = column.cast(pa.string())
    values = as_numbers(texts.to_pylist())
    return texts.cast(pa.int64()) if values and isinstance(values[0], int) else texts


def described(contents: Contents, found: Found, options: Options) -> Contents:
    """Add to a release what its users need to know of how its keys were found."""
    parameters = {
        "unlisted": options.unlisted,
        "unlisted_key": joint_name(options.unlisted),
        "keys_found": found.size,
        "key_threshold": found.even_chance,
    }
    return replace(
        contents,
        parameters=contents.parameters | parameters,
        warnings=(*_warnings(found, options), *contents.warnings),
        notes=(*contents.notes, *_explanations(options)),
    )


def _warnings(found: Found, options: Options) -> Iterator[ReleaseWarning]:
    if not found.size:
        yield ReleaseWarning(
            WarningKind.NO_KEYS,
            f"no value of {_names(options)} was found, so the table is empty. "
            f"{_needs(found, options)} List the values from public knowledge, or group them more "
            "coarsely in a view.",
        )
    if found.crowded_out:
        yield ReleaseWarning(
            WarningKind.KEYS_CROWDED_OUT,
            f"the table had no room for {found.crowded_out:,} of the values that were found, so "
            "the rarer ones were left out. Use fewer or coarser other keys.",
        )


def key_note(found: Found, options: Options) -> str:
    values = "value" if found.size == 1 else "values"
    # With people, the count of rows outside the keys is too low to show how much was missed.
    others = "no others" if options.person is None else "no others, which may have most of the rows"
    return (
        f"Found {found.size:,} {values} of {_names(options)}. {_needs(found, options)} The "
        f"release covers {others}."
    )


def _needs(found: Found, options: Options) -> str:
    units = "events" if options.count_column else "rows"
    if options.person is not None:
        units = f"{options.people}, or far more if they have other values too"
    return f"For an even chance, a value needs {found.even_chance:,} {units}."


def _explanations(options: Options) -> Iterator[str]:
    yield (
        "Some row has each value that was found. A value that is missing may have rows too, and "
        "another release may find it."
    )
    yield (
        "This is approximate differential privacy: a value that one protected unit has alone is "
        f"published with a chance of at most {float(options.delta):g}, which is delta."
    )
    if len(options.unlisted) > 1:
        yield f"The values of {_names(options)} were found together, and are one key in totals."


def _names(options: Options) -> str:
    return " and ".join(map(repr, options.unlisted))
