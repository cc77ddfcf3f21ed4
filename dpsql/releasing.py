"""What surrounds a release: the free checks, loading a file, a dry run, and `--out`."""

import shlex
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from dpsql import catalog, store
from dpsql.arguments import Location
from dpsql.catalog import Connection
from dpsql.compiling import kernels_loading
from dpsql.dry_run import DryRun, rehearse
from dpsql.errors import DpsqlError, cause_of
from dpsql.files.export import PLANAR, check_target, export, shown
from dpsql.files.load import load
from dpsql.files.load.formats import check_null, stem_and_suffix
from dpsql.graph.request import GraphRequest
from dpsql.interrupts import interruptible
from dpsql.opening import scratch_database
from dpsql.privacy import ledger
from dpsql.progress import step
from dpsql.publish import Request, publish
from dpsql.release import Release
from dpsql.source import Source, find_table, kept_files
from dpsql.statements import plain_name
from dpsql.views import vetted

_COUNTED = "Counted at {}: no row was copied."
_COPIED = "--public-nodes needs rows: they were copied from {} to temporary storage, now discarded."


@dataclass(frozen=True)
class Order:
    """The options that both kinds of release have."""

    source: Path | Source
    epsilon: Fraction
    name: str | None
    out: Location | None
    replace: bool
    dry_run: bool
    node_file: Path | None = None  # an input too, which `out` must not overwrite
    null: str | None = None  # the text that means missing in these files
    trust_view: bool = False


@kernels_loading()
def carry_out(connection: Connection, request: Request, order: Order) -> Release | DryRun:
    source = order.source
    if isinstance(source, Source):
        source = vetted(connection, source, order.trust_view)
    check_null(order.null, source, order.node_file)
    with catalog.own_cursor(connection) if order.dry_run else catalog.writing(connection) as cursor:
        name = _default_name(source) if order.name is None else order.name
        store.check_name(cursor, name, order.replace)
        ledger.read_whole(cursor).check(order.epsilon)
        if order.out is not None:
            inputs = [file for file in (source, order.node_file) if isinstance(file, Path)]
            kept = kept_files(connection) + inputs
            check_target({name: request.kind}, order.out, order.replace, kept)
        if order.dry_run:
            return _dry_run(connection, request, source, order.epsilon, order.null)

        table, receipt = _as_table(cursor, source, order.null)
        if order.out is not None:
            _check_contents_fit(request.with_columns(table), name, order, kept)
        paid = publish(
            connection,
            request,
            table,
            order.epsilon,
            name,
            order.replace,
            order.node_file,
            order.trust_view,
        )
        receipt += paid.receipt()
        if table.remote is not None:
            receipt += ((_COPIED if request.needs_rows else _COUNTED).format(table.label),)
        if order.out is not None:
            receipt += _write_out(Release(connection, name), order.out, order.replace, kept)
        return Release(connection, name, receipt)


def _check_contents_fit(request: Request, name: str, order: Order, kept: list[Path]) -> None:
    assert order.out is not None
    if isinstance(request, GraphRequest):
        kind, ids = "graph", [] if request.listed is None else request.listed.to_pylist()
    else:
        kind, ids = "points" if request.options.lonlat else PLANAR, []
    check_target({name: kind}, order.out, order.replace, kept, ids)


def _default_name(source: Path | Source) -> str:
    stem = stem_and_suffix(source)[0] if isinstance(source, Path) else source.name
    return f"{plain_name(stem)}_dp"


def _as_table(
    cursor: Connection, source: Path | Source, null: str | None
) -> tuple[Source, tuple[str, ...]]:
    """The table to read, and what the summary should say about loading it."""
    if isinstance(source, Source):
        return source, ()
    with step("Loading the file"):
        loaded = load(cursor, source, null=null, replace=True)
    return find_table(cursor, loaded.table), loaded.caveats


@step("Rehearsing")
def _dry_run(
    connection: Connection,
    request: Request,
    source: Path | Source,
    epsilon: Fraction,
    null: str | None,
) -> DryRun:
    if isinstance(source, Source):
        return rehearse(connection, request, source, epsilon)
    with scratch_database() as scratch:
        with step("Loading the file"):
            loaded = load(scratch, source, null=null)
        run = rehearse(scratch, request, find_table(scratch, loaded.table), epsilon)
    return replace(run, warnings=run.warnings + loaded.notes)


@step("Exporting")
def _write_out(release: Release, to: Location, replace: bool, kept: list[Path]) -> tuple[str, ...]:
    command = ["dpsql", "export", release.name, "--to", shown(to), *["--replace"] * bool(replace)]
    way_on = f"The release is stored. Export it at no cost with: {shlex.join(command)}"
    try:
        with interruptible():
            export([release], to, replace, kept)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(way_on) from None
    except (DpsqlError, MemoryError) as error:
        raise DpsqlError(f"{cause_of(error)} {way_on}") from None
    return (f"Wrote {shown(to)}.",)
