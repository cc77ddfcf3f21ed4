"""A release from start to end. Every kind takes the same steps."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from dpsql.db import catalog, memory
from dpsql.db.catalog import Connection
from dpsql.db.opening import scratch_database
from dpsql.public.lookups import joined_to
from dpsql.publish.charge import pay_and_store
from dpsql.publish.checks import admit, checked_plan
from dpsql.publish.compiling import kernels_loading
from dpsql.publish.dry_run import DryRun, dry_run
from dpsql.publish.options import Options
from dpsql.publish.out import write_out
from dpsql.publish.request import Opened
from dpsql.releases.budget_texts import receipt
from dpsql.releases.kinds import part_of
from dpsql.releases.release import Release, open_release
from dpsql.runtime.arguments import Location
from dpsql.runtime.progress import step
from dpsql.sources.columns import columns_read
from dpsql.sources.finding import find_beside, open_source
from dpsql.sources.load import load, table_for
from dpsql.sources.load.caveats import caveats
from dpsql.sources.local import find_table
from dpsql.sources.source import Source


@kernels_loading()
def run(
    connection: Connection, kind: str, given: Location, epsilon: Fraction, options: Options
) -> Release | DryRun:
    """Admit, load, check, pay and store, and export. A dry run takes the place of the last two."""
    opening = catalog.own_cursor if options.dry_run else catalog.writing
    main = options.sources(given, options.public)[0]
    with open_source(connection, main, options.from_url) as found, opening(connection) as cursor:
        admitted = admit(cursor, found, epsilon, options)
        derived = part_of(kind, "Request").derived_rows(connection, given, found, options)
        with (
            derived or _loaded(cursor, found, options) as main_rows,
            _with_table_beside(connection, cursor, main_rows, options) as (source, notes),
        ):
            plan = checked_plan(connection, kind, admitted, options, source)
            if options.dry_run:
                return dry_run(plan, notes)
            paid = pay_and_store(connection, plan)

        release = open_release(connection, admitted.name)
        how_read = " ".join([columns_read(plan.charge.columns), *caveats(notes)])
        release.receipt = (receipt(paid), how_read, *plan.source.receipt)
        if options.out is not None:
            if memory.holds_much(cursor):
                memory.return_freed()
            release.receipt += write_out(release, options.out, options.replace)
        return release


@contextmanager
def _with_table_beside(
    connection: Connection, cursor: Connection, main: Opened, options: Options
) -> Iterator[Opened]:
    """Add any second private table, which is loaded and vetted as the source was."""
    if options.beside is None:
        yield main
        return
    source, notes = main
    found = find_beside(connection, options.beside, source)
    with _loaded(cursor, found, replace(options, layer=None)) as (table, more_notes):
        yield replace(source, beside=table), (*notes, *more_notes)


@contextmanager
def _loaded(cursor: Connection, found: Path | Source, options: Options) -> Iterator[Opened]:
    """Give the source as a table, with the loader's notes. A dry run's table is temporary."""
    if options.public:
        found = joined_to(found, options.public)
    if not isinstance(found, Path):
        yield found.vetted(options.trust_view), ()
        return
    with scratch_database() if options.dry_run else nullcontext(cursor) as home:
        with step("Loading the file"):
            table = table_for(home, found, options.layer)
            loaded = load(
                home, found, table=table, replace=True, may_view=True, **options.file_options
            )
        yield find_table(home, loaded.table), loaded.notes
