"""A dry run's exact figures about the rows of a table of counts. Nothing here is private."""

import re
from typing import Any

from dpsql.counts.domain import Domain, joint_name
from dpsql.counts.measure.keys import keyed_rows
from dpsql.counts.measure.raw import placed_rows
from dpsql.counts.options import Options
from dpsql.db.statements import identifier, statement
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish.request import NO_ROWS, Findings, about_people

_MOST_LEFT_OUT = "most rows are outside the keys. The checks above say which."
_MISSING = "coalesce(sum(copies) FILTER ({} IS NULL), 0)::BIGINT AS {},"


def check_rows(
    snapshot: Snapshot, layout: Domain, options: Options, trial: dict[str, Any]
) -> Findings:
    """Count what would be used and left out. `trial` has a trial release's parameters."""
    people = options.person is not None
    wanted = {f"place_{index}": key.name for index, key in enumerate(layout.named_keys)}
    wanted |= {f"value_{n}": f"number in {each.column}" for n, each in enumerate(options.asked)}
    missing = "".join(
        _MISSING.format(column, identifier(f"rows with no {name}"))
        for column, name in wanted.items()
    )
    with placed_rows(snapshot, layout, people) as rows:
        parts = {"rows": rows, "copies": layout.copies, "missing": missing, "has_people": people}
        found = snapshot.fetch_figures(statement("counts/row_checks", **parts))
    if bound := trial.get("contribution_bound"):
        found["cap on rows per person"] = bound
    used = found["rows counted"]
    warnings = about_people(found, used)
    if 2 * used <= found["rows"]:
        warnings.insert(0, _MOST_LEFT_OUT if used else NO_ROWS)
    if layout.counted:
        events = {re.sub(r"\brows\b", "events", name, count=1): n for name, n in found.items()}
        found = snapshot.fetch_figures(statement("counts/counted_rows", rows=snapshot.rows))
        found |= events
    if not layout.unlisted:
        return {"combinations": layout.size} | found, warnings
    del found["combinations with a row"]
    values = f"values of {joint_name(layout.unlisted)}"
    found[values] = key_figures(snapshot, layout, people)["keys"]
    if "keys_found" in trial:
        found[f"{values} found in a trial"] = trial["keys_found"]
    return found, warnings


def key_figures(snapshot: Snapshot, layout: Domain, people: bool) -> dict[str, int]:
    """Count the `keys` that the unlisted columns have, and the `rows` that have one."""
    with keyed_rows(snapshot, layout, people) as parts:
        counts = statement("counts/key_counts", **parts)
        return snapshot.fetch_figures(statement("counts/key_checks", counts=counts))
