"""The order of every release: check, pay, measure, store."""

import dataclasses
import json
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import duckdb

from dpsql import catalog, store
from dpsql.catalog import Connection
from dpsql.errors import BudgetError, DpsqlError, cause_of
from dpsql.graph.request import GraphRequest
from dpsql.interrupts import interruptible
from dpsql.points.request import PointsRequest
from dpsql.privacy import ledger, randomness
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import open_snapshot
from dpsql.progress import step
from dpsql.release import Release
from dpsql.source import Source
from dpsql.version import FORMAT_VERSION, __version__

Request = GraphRequest | PointsRequest

_TRUSTED = (
    "With --trust-view, the custodian vouched for the source: the promise holds for its rows, and "
    "for the data behind them only if no row there affects several."
)


def publish(
    connection: Connection,
    request: Request,
    source: Source,
    epsilon: Fraction,
    name: str,
    replace: bool,
    node_file: Path | None,
    trusted: bool,
) -> ledger.Ledger:
    """Make and store a release. Returns the ledger with its charge."""
    request = request.with_columns(source)
    source = source.reading(request.columns, copied=request.needs_rows)
    files = {"rows": source.file, "nodes": node_file}
    charge = ledger.Charge(
        # Taken before any row is read, since the running time depends on the data.
        charged_at=datetime.now(UTC).replace(tzinfo=None, microsecond=0),
        release=name,
        release_id=randomness.public_generator().bytes(16).hex(),
        source=source.label,
        source_columns=json.dumps(request.columns),
        source_files=json.dumps(
            {role: str(file.resolve()) for role, file in files.items() if file}
        ),
        protected_unit=request.protected_unit,
        method=request.method,
        epsilon=epsilon,
    )
    try:
        with interruptible():
            paid = ledger.pay(connection, charge)
            _measure_and_store(connection, request, source, charge, replace, trusted)
    except BudgetError:
        raise
    except KeyboardInterrupt:
        raise KeyboardInterrupt(_aftermath(connection, charge)) from None
    except (DpsqlError, duckdb.Error, OSError, MemoryError) as error:
        raise DpsqlError(f"{cause_of(error)} {_aftermath(connection, charge)}") from None
    return paid


def _measure_and_store(
    connection: Connection,
    request: Request,
    source: Source,
    charge: ledger.Charge,
    replace: bool,
    trusted: bool,
) -> None:
    meter = Meter(charge.epsilon)
    # Its own `interruptible`, so that an interrupt which a library lost still stops the writing.
    with (
        step("Measuring and building"),
        interruptible(),
        open_snapshot(connection, source) as snapshot,
    ):
        contents = request.run(snapshot, source, meter, randomness.public_generator())
    if trusted:
        contents = dataclasses.replace(
            contents,
            parameters=contents.parameters | {"trust_view": True},
            notes=(_TRUSTED, *contents.notes),
        )
    assert meter.remaining == 0, "`spending` must sum to epsilon"
    with step("Writing the release"), catalog.own_cursor(connection) as cursor:
        about = _about(request, charge, contents)
        store.write(cursor, charge.release, about, meter.spending, contents, replace)


def _aftermath(connection: Connection, charge: ledger.Charge) -> str:
    """What a failure left. It is looked up, since a failure can come just after a commit."""
    stays = f"its epsilon of {float(charge.epsilon):g} stays charged"
    try:
        with catalog.own_cursor(connection) as cursor:
            if charge not in ledger.read(cursor).charges:
                return "Nothing was spent."
            stored = charge.release in store.names(cursor)
        if stored and Release(connection, charge.release).about["release_id"] == charge.release_id:
            return f"The release was stored, and {stays}."
    except (DpsqlError, duckdb.Error, MemoryError):
        return "Its epsilon may stay charged: see `dpsql budget` and `dpsql list`."
    return f"No release was stored, and {stays}."


def _about(request: Request, charge: ledger.Charge, contents: store.Contents) -> dict[str, object]:
    """No column name, path or URL belongs here: a file's first row can pass for column names."""
    return {
        "kind": request.kind,
        "method": request.method,
        "epsilon": float(charge.epsilon),
        "epsilon_exact": str(charge.epsilon),
        "protected_unit": request.protected_unit,
        "parameters": json.dumps(contents.parameters),
        "area_unit": contents.area_unit,
        "count_unit": contents.count_unit,
        "notes": "\n".join(contents.all_notes(charge.epsilon)),
        "format_version": FORMAT_VERSION,
        "dpsql_version": __version__,
        "created_at": charge.charged_at,
        "release_id": charge.release_id,
    }
