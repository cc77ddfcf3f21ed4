"""`--dry-run`: a trial for the custodian, which spends and stores nothing."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from dpsql.errors import DpsqlError
from dpsql.privacy import randomness
from dpsql.privacy.accountant import Accountant
from dpsql.privacy.noisy import Spending
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.publish.request import Request
from dpsql.releases.store import WARNING
from dpsql.runtime.progress import step
from dpsql.sources.columns import columns_read
from dpsql.sources.source import Source


@dataclass(frozen=True)
class DryRun:
    """Not private. The trial's own results are thrown away."""

    columns: dict[str, str]
    checks: dict[str, int]  # exact
    warnings: tuple[str, ...]
    spending: list[Spending]

    def __str__(self) -> str:
        lines = [
            "Dry run: nothing was spent or stored. These figures are exact and NOT PRIVATE.",
            "Parameters that you choose by looking at them are outside the privacy promise.",
            f"\n{columns_read(self.columns)}",
            "\nData checks",
            *(f"  {check:48} {value:>13,}" for check, value in self.checks.items()),
            "\nBudget split (it adapts to noisy values, so a release's may differ)",
            *(f"  {step.step:48} {float(step.epsilon):>13.4g}" for step in self.spending),
            *(f"\nWarning: {warning}" for warning in self.warnings),
        ]
        return "\n".join(lines)


@step("Trying the release")
def dry_run(request: Request, source: Source, epsilon: Fraction, notes: tuple[str, ...]) -> DryRun:
    accountant = Accountant(epsilon)
    parameters: dict[str, Any] = {}
    with source.snapshot() as snapshot:
        try:
            contents = request.make(
                Sealed(Raw(snapshot, accountant)), randomness.public_generator()
            )
            parameters, said = contents.parameters, contents.all_notes(epsilon)
            warned = [note.removeprefix(WARNING) for note in said if note.startswith(WARNING)]
        except DpsqlError as error:
            warned = [f"The release would probably fail. {error}"]
    with source.snapshot() as snapshot:
        checks, warnings = request.check_rows(snapshot, parameters)
    columns = {name: column for name, (column, _, _) in request.inputs.items()}
    return DryRun(columns, checks, (*warnings, *warned, *notes), accountant.spending)
