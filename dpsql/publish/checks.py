"""The checks that come before the charge. Only the custodian sees their refusals."""

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.names import plain_name
from dpsql.privacy import ledger
from dpsql.publish.charge import new_charge
from dpsql.publish.options import Options
from dpsql.publish.out import check_out
from dpsql.publish.plan import Plan
from dpsql.publish.time_checks import (
    NoZoneError,
    check_times,
    is_zoned_by_type_or_format,
    zone_matters,
)
from dpsql.publish.times import TimeOptions
from dpsql.publish.unreadable import check_numbers
from dpsql.releases import store
from dpsql.releases.budget_texts import check_budget
from dpsql.releases.kinds import part_of
from dpsql.sources.columns import columns_read
from dpsql.sources.load.files import stem_and_suffix
from dpsql.sources.load.formats import check_options
from dpsql.sources.source import Source


@dataclass(frozen=True)
class Admitted:
    """A release whose name is free, and which the ledger has not refused so far."""

    name: str
    epsilon: Fraction
    found: Path | Source
    spent: ledger.Ledger


def admit(
    cursor: Connection, found: Path | Source, epsilon: Fraction, options: Options
) -> Admitted:
    """Check the name and the budget, so that no file is loaded in vain."""
    stem = stem_and_suffix(found)[0] if isinstance(found, Path) else found.name
    name = f"{plain_name(stem)}_dp" if options.name is None else options.name
    if not (options.extends_release and store.stored_name(cursor, name)):
        store.check_name(cursor, name, options.replace)
    spent = ledger.read_whole(cursor, store.release_ids(cursor))
    if getattr(options, "period", None) is None:  # A period's budget depends on the time column.
        check_budget(spent, epsilon, delta=options.charged_delta)
    return Admitted(name, epsilon, found, spent)


def checked_plan(
    connection: Connection, kind: str, admitted: Admitted, options: Options, source: Source
) -> Plan:
    """Find the columns and the public keys. Then check the budget, `--out` and the values."""
    request = part_of(kind, "Request")(connection, options, source)
    request.check_epsilon(admitted.epsilon)
    beside = source.beside and source.beside.reading(request.inputs_beside, copied=True)
    other_files = [*request.key_files, *([beside.file] if beside and beside.file else [])]
    check_options(admitted.found, *other_files, **options.file_options)
    rows = source.reading(request.inputs, copied=request.needs_rows).during(request.period)
    if beside:
        read = columns_read({name: each.column for name, each in beside.inputs.items()})
        receipt = (*rows.receipt, f"{beside.name} is private too. {read}")
        rows = replace(rows, beside=beside, receipt=receipt)
    charge = new_charge(admitted.name, admitted.epsilon, options, request, rows)
    check_budget(admitted.spent, charge.epsilon, charge.span, charge.delta)
    plan = Plan(kind, options, request, rows, charge)
    if options.out is not None:
        check_out(connection, plan, options.out)
    rows.check_readable()
    if beside:
        beside.check_readable()
    if isinstance(options, TimeOptions) and "time" in rows.inputs:
        try:
            check_times(rows, options)
        except NoZoneError:
            if zone_matters(rows, options):
                raise
            # Every zone gives the same counts, so the release goes on as if UTC had been named.
            if is_zoned_by_type_or_format(rows):
                in_utc = replace(options, time_zone="UTC")
                return checked_plan(connection, kind, admitted, in_utc, source)
            # A single row may have brought the offset, so here the release must not show it.
            check_times(rows, options, allows_offsets=True)
    check_numbers(rows)
    request.check_values(rows)
    return plan
