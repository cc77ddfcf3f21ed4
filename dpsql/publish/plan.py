"""A release that has passed its checks. The paid release and the dry run both carry it out."""

import json
from dataclasses import dataclass

from dpsql.privacy import ledger, randomness
from dpsql.privacy.accountant import Accountant
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.publish.options import Options
from dpsql.publish.request import Request
from dpsql.releases.store import Contents
from dpsql.sources.source import Source
from dpsql.version import FORMAT_VERSION, __version__

_PERIOD = "Only rows from {} up to, but not at, {} were read."
_EVERY_PERIOD = (
    "The private table beside the source has no times, so this counts against every period."
)
_TRUSTED = (
    "With --trust-view, the custodian vouched for the source: the promise holds for its rows, and "
    "for the data behind them only if no row there affects several."
)


@dataclass(frozen=True)
class Plan:
    kind: str
    options: Options
    request: Request
    source: Source  # It is narrowed to the request's columns and period.
    charge: ledger.Charge  # It is not paid yet.

    def measure(self, accountant: Accountant) -> Contents:
        """Run the kind's method on one snapshot of the rows, with the accountant's budget."""
        with self.source.snapshot() as snapshot:
            rows = Sealed(Raw(snapshot, accountant))
            return self.request.make(rows, randomness.public_generator())

    def about(self, contents: Contents) -> dict[str, object]:
        """Return the row of the release's `about` table.

        No inferred column name, path or URL belongs here, as a file's first row can pass for names.
        """
        charge = self.charge
        parameters = contents.parameters | {"options": self.options.stored()}
        warnings = list(contents.all_warnings(charge.epsilon))
        key_notes, notes = [contents.not_protected, *contents.key_notes], list(contents.notes)
        if period := self.source.period:
            notes.append(_PERIOD.format(*(end.removesuffix(" 00:00:00") for end in period)))
            if self.source.beside:
                key_notes.append(_EVERY_PERIOD)
        if (time := self.source.inputs.get("time")) and time.clock.zone:
            key_notes.append(f"Times are on the clock of {time.clock.zone}.")
        if self.options.trust_view:
            parameters["trust_view"] = True
            key_notes.append(_TRUSTED)
        parameters["warnings"] = [warning.kind.name.lower() for warning in warnings]
        parameters["key_notes"] = len(key_notes)
        return {
            "kind": self.kind,
            "method": charge.method,
            "epsilon": float(charge.epsilon),
            "epsilon_exact": str(charge.epsilon),
            "protected_unit": charge.protected_unit,
            "parameters": json.dumps(parameters, default=lambda number: number.item()),
            "area_unit": contents.area_unit,
            "count_unit": contents.count_unit,
            "notes": "\n".join([*warnings, *key_notes, *notes]),
            "format_version": FORMAT_VERSION,
            "dpsql_version": __version__,
            "created_at": charge.charged_at,
            "release_id": charge.release_id,
            "delta": float(charge.delta),
        }
