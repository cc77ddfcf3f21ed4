"""Finding the rows that a release publishes for a set of keys."""

from collections.abc import Sequence

from dpsql.counts.report.keys import Key, Role, larger_zones, own_keys
from dpsql.counts.stored_keys import keyed
from dpsql.db.statements import identifier
from dpsql.releases.release import Release


class Published:
    """A release's keys, and the marginals that it has figures and margins for."""

    def __init__(self, release: Release) -> None:
        self.release = release
        self.own_keys, self.larger_zones = own_keys(release), larger_zones(release)
        self.keys = [*self.own_keys, *self.larger_zones]

    def key(self, role: Role) -> Key | None:
        return next((key for key in self.keys if key.role is role), None)

    @property
    def marginals(self) -> list[tuple[Key, ...]]:
        """List their keys: none, each one, each larger zone with the period, and those of cells."""
        found = [(), *((key,) for key in self.keys)]
        if period := self.key(Role.PERIOD):
            found += [(key, period) for key in self.larger_zones]
        return list(dict.fromkeys([*found, tuple(self.own_keys)]))

    def rows(self, by: Sequence[Key]) -> str:
        """Return a subquery for the rows of one of the `marginals`."""
        if len(by) > 1 and list(by) == self.own_keys:
            return keyed(self.release, "counts")
        tests = [
            f"{identifier(key.column)} IS {'NOT ' if key in by else ''}NULL" for key in self.keys
        ]
        return f"(FROM {keyed(self.release, 'totals')} WHERE {' AND '.join(tests) or 'true'})"
