"""Replay: given the same noisy answers, neighbours must give the same release, within epsilon.

If they do, a release is a function of its noisy answers alone, and no run of answers is more than
exp(loss) times as likely on one input as on the other.
"""

from fractions import Fraction

import numpy as np

import dpsql
from dpsql.privacy.coins import ONE
from tests.audit.cases import Case
from tests.audit.tape import LeakError, Tape

_DEFINITIONS = {
    "tables": "table_name, comment, sql",
    "views": "view_name, comment, sql",
    "columns": "table_name, column_index, column_name, data_type, comment",
    "functions": "function_name, parameters, macro_definition, comment",
}
_FALSE_ALARM = 1e-9


def replay(case: Case, from_larger: bool, seed: int = 0) -> Fraction:
    """The privacy loss between the case's inputs, as a share of epsilon. Raises `LeakError`."""
    recorded = Tape(seed)
    first, epsilon = _outcome(case, from_larger, recorded)
    _check_width(recorded)
    forced = Tape(seed, recorded)
    second, _ = _outcome(case, not from_larger, forced)
    _check_same(first, second)
    pairs = zip(recorded.records, forced.records, strict=True)
    loss = sum((ours.loss(theirs) for ours, theirs in pairs), Fraction(0))
    if loss > epsilon:
        raise LeakError("overspent", f"a loss of {float(loss):g} at epsilon {epsilon}")
    return loss / epsilon


def _outcome(case: Case, with_unit: bool, tape: Tape) -> tuple[dict[str, list], Fraction]:
    """All that a reader can see, and the stated epsilon. A refusal is an outcome too."""
    with tape.running():
        try:
            with case.release(with_unit) as release:
                return _contents(release), Fraction(release.about["epsilon_exact"])
        except dpsql.DpsqlError as refusal:
            if not case.may_be_refused:
                raise
            return {"refusal": [str(refusal)]}, Fraction(case.options["epsilon"])


def _contents(release: dpsql.Release) -> dict[str, list]:
    def rows(query):
        return [repr(row) for row in release.connection.sql(query).fetchall()]  # NaN, -0.0

    found = {"summary": [release.summary]}
    for kind, columns in _DEFINITIONS.items():
        ours = f"schema_name = '{release.name}'"
        found[kind] = rows(f"SELECT {columns} FROM duckdb_{kind}() WHERE {ours} ORDER BY ALL")
    for table in release.tables:
        columns = "* EXCLUDE (created_at)" if table == "about" else "*"
        found[f"rows of {table}"] = rows(f"SELECT {columns} FROM {release.schema}.{table}")
    return found


def _check_same(first: dict[str, list], second: dict[str, list]) -> None:
    parts = [part for part in first | second if first.get(part) != second.get(part)]
    if parts:
        reordered = all(sorted(first.get(p, [])) == sorted(second.get(p, [])) for p in parts)
        raise LeakError("order differs" if reordered else "release differs", ", ".join(parts))


def _check_width(tape: Tape) -> None:
    """Enough draws must reach their scale, by Hoeffding's bound. Losses take the rates as true."""
    if not tape.noises:
        return
    noises, rates = map(np.concatenate, zip(*tape.noises, strict=True))
    rates = rates / ONE
    scales = np.ceil(1 / rates)
    expected = np.sum(2 * np.exp(-rates * scales) / (1 + np.exp(-rates)))
    found = np.sum(np.abs(noises) >= scales)
    if found < expected - np.sqrt(len(noises) * np.log(1 / _FALSE_ALARM) / 2):
        raise LeakError("noise too narrow", f"{found} draws reach their scale, not {expected:.0f}")
