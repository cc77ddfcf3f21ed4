"""The checks of an append that need its keys or its rows. They come before the charge."""

import pyarrow as pa

from dpsql.counts.domain import Domain
from dpsql.counts.series.history import period_text
from dpsql.counts.tables import region_rows
from dpsql.db import catalog
from dpsql.db.statements import identifier, literal
from dpsql.errors import FileError, UsageError
from dpsql.releases.release import Release
from dpsql.sources.source import Source


def check_keys(series: Release, layout: Domain, has_new_regions: bool) -> None:
    """Refuse other lists or polygons than the series', whose periods could not be compared."""
    if [key.name for key in layout.named_keys] != series.about["parameters"]["keys"]:
        raise _other_keys(series, "other keys, or has them in another order")
    with catalog.own_cursor(series.connection) as cursor:
        for axis, key in enumerate(layout.named_keys):
            column = identifier(key.name)
            query = f"SELECT {column} FROM {series.schema}.totals WHERE {column} IS NOT NULL"
            stored = [str(value) for (value,) in cursor.execute(query).fetchall()]
            if axis != layout.period_axis and stored != list(map(str, key.values.to_pylist())):
                raise _other_keys(series, f"other values of {key.name}, or another order of them")
        if layout.zones and has_new_regions:
            new = region_rows(layout.zones).drop_columns("area")
            old = cursor.sql(f"FROM {series.schema}.regions").to_arrow_table()
            for name in new.column_names:
                if not _are_equal(old, new, name):
                    raise _other_keys(series, f"regions with another {name}")


def _are_equal(old: pa.Table, new: pa.Table, column: str) -> bool:
    return column in old.column_names and old[column].to_pylist() == new[column].to_pylist()


def _other_keys(series: Release, difference: str) -> UsageError:
    return UsageError(
        f"{series.name} has {difference}, and an append cannot change that. Leave out --by, "
        "--regions and --key to use its own, or start another series under a new --name."
    )


def check_file_reaches_period(source: Source) -> None:
    """Refuse another period's file, which would put zeros in the series for good.

    Like any error in a file, this depends on exact values, and only the custodian sees it. A table
    is not checked, and nor is a quiet period between a file's first and last rows.
    """
    if source.file is None:
        return
    assert source.period is not None
    start, stop = (f"TIMESTAMP {literal(end)}" for end in source.period)
    is_apart = f"(max(time) < {start} OR min(time) >= {stop})::INTEGER AS is_apart"
    with source.probing({"time": source.inputs["time"]}).local_snapshot() as snapshot:
        found = snapshot.fetch_figures(f"SELECT {is_apart} FROM {snapshot.rows}")
    if found.get("is_apart"):
        raise FileError(
            f"{source.file.name} has rows, but none from {period_text(list(source.period))}. Give "
            "the right file, or correct --period. To add a period in which nothing happened, give "
            "a source with the same columns and no rows."
        )
