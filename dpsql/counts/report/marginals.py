"""The figures of a table of counts, as its page holds them. A large one keeps its largest counts.

A margin is only ever copied from the release. Marginals that the release lacks are summed from its
cells here, where all of them are at hand, and get no margin.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts.report.keys import Key, Role
from dpsql.counts.report.measures import Measure
from dpsql.counts.report.published import Published
from dpsql.counts.stored_keys import keyed
from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.report.figures import listed, rounded

# Each of these limits trades the page's detail for its size and speed.
_MOST_VALUES = 20_000  # This limits each key's values.
_MOST_NUMBERS = 2_000_000  # This limits the published marginals of several keys.
_MOST_SUMMED_NUMBERS, _MOST_SUMMED_MARGINALS = 400_000, 40


@dataclass(frozen=True)
class Axis:
    """The values of a key that the page holds."""

    query: str  # It gives each `value`, and its `code`, which is its place among those kept.
    values: list[Any]
    size: int  # This includes the values that were left out.


def axes_of(cursor: Connection, published: Published, detail: float) -> dict[Key, Axis]:
    """Keep each key's largest values, or a time's latest. Both ends of a flow share one axis."""
    axes: dict[Key, Axis] = {}
    for key in published.keys:
        if key.role is Role.DESTINATION:
            axes[key] = next(axes[each] for each in axes if each.role is Role.ZONE)
            continue
        totals = f"(SELECT {identifier(key.column)} AS value, count FROM {published.rows([key])})"
        first = "value DESC" if key.is_time else "count DESC, value"
        query = (
            "(SELECT value, row_number() OVER (ORDER BY value) - 1 AS code "
            f"FROM (FROM {totals} ORDER BY {first} LIMIT {math.ceil(detail * _MOST_VALUES)}))"
        )
        values = [value for value, _ in cursor.execute(f"FROM {query} ORDER BY code").fetchall()]
        axes[key] = Axis(query, values, catalog.scalar(cursor, f"SELECT count(*) FROM {totals}"))
    return axes


@dataclass(frozen=True)
class Marginals:
    cursor: Connection
    published: Published
    axes: dict[Key, Axis]
    measures: list[Measure]

    def all(self, detail: float) -> list[dict[str, Any]]:
        """Return the grand total first, and then every marginal that fits this share of detail."""
        small = [by for by in self.published.marginals if len(by) < 2]
        large = [by for by in self.published.marginals if len(by) > 1]
        return [
            *(self._read(by, _MOST_VALUES, is_summed=False) for by in small),
            *self._sharing(large, detail * _MOST_NUMBERS, is_summed=False),
            *self._sharing(self._unpublished(), detail * _MOST_SUMMED_NUMBERS, is_summed=True),
        ]

    def _sharing(
        self, marginals: list[tuple[Key, ...]], numbers: float, is_summed: bool
    ) -> Iterator[dict[str, Any]]:
        """Give each marginal an equal share of the numbers. What small ones leave goes to large."""
        in_a_row = 1 + (len(self._adding) if is_summed else 3 * len(self.measures))
        for done, by in enumerate(sorted(marginals, key=self._size)):
            most_rows = numbers / (len(marginals) - done) / (len(by) + in_a_row)
            marginal = self._read(by, max(int(most_rows), 1), is_summed)
            numbers -= marginal["size"] * (len(by) + in_a_row)
            yield marginal

    def _size(self, by: Sequence[Key]) -> int:
        return math.prod(len(self.axes[key].values) for key in by)

    @property
    def _adding(self) -> list[Measure]:
        return [measure for measure in self.measures if measure.adds]

    def _unpublished(self) -> list[tuple[Key, ...]]:
        """List the marginals between the totals and the cells, those of the fewest keys first."""
        if not any(measure.column == "count" for measure in self._adding):
            return []
        known = set(map(frozenset, self.published.marginals))
        wanted = (
            by
            for length in range(2, len(self.published.own_keys) + 1)
            for by in combinations(self.published.keys, length)
            if frozenset(by) not in known and len(_places(by)) < 2
        )
        return list(islice(wanted, _MOST_SUMMED_MARGINALS))

    def _read(self, by: Sequence[Key], most_rows: int, is_summed: bool) -> dict[str, Any]:
        measures = self._adding if is_summed else self.measures
        names = [name for each in measures for name in each.columns[: 1 if is_summed else 3]]
        names.append("reliable")
        codes = [f"a{i}.code" for i in range(len(by))]
        shown = [*codes, *(f"t.{identifier(name)}::DOUBLE" for name in names)]
        joins = " ".join(
            f"JOIN {self.axes[key].query} a{i} ON a{i}.value = t.{identifier(key.column)}"
            for i, key in enumerate(by)
        )
        query = (
            f"SELECT {', '.join(f'{each} AS c{i}' for i, each in enumerate(shown))} "
            f"FROM {self._sums(by) if is_summed else self.published.rows(by)} t {joins} "
            f"ORDER BY {', '.join(['t.count DESC', *codes])} LIMIT {most_rows + 1}"
        )
        fetched = self.cursor.execute(query).fetchnumpy().values()
        rows = np.array([np.ma.filled(column.astype(float), np.nan) for column in fetched])
        counts = rows[len(by) + names.index("count")]
        rows = rows[:, :most_rows]
        if by:
            rows = rows[:, np.lexsort(rows[len(by) - 1 :: -1])]
        columns = dict(zip(names, rows[len(by) :], strict=True))
        return {
            "size": rows.shape[1],
            "codes": {self.published.keys.index(key): listed(rows[i]) for i, key in enumerate(by)},
            "figures": {each.column: _figures(each, columns) for each in measures},
            "reliable": listed(columns["reliable"]),
            "isSummed": is_summed,
            "cutoff": listed(np.ceil(counts[-1:]))[0] if len(counts) > most_rows else None,
        }

    def _sums(self, by: Sequence[Key]) -> str:
        """Return a subquery that adds up the cells. A sum with a part missing is missing too.

        It is `reliable` if reliable cells hold most of its count.
        """
        release = self.published.release
        cells, regions = f"{keyed(release, 'counts')} c", f"{release.schema}.regions"
        if any(key.role is Role.LARGER_ZONE for key in by):
            cells += f" JOIN {regions} r ON r.region = c.region"
        keys = {
            key: f"{'r' if key.role is Role.LARGER_ZONE else 'c'}.{identifier(key.column)}"
            for key in by
        }
        names = [identifier(each.column) for each in self._adding if each.column != "rate"]
        sums = [f"if(count(c.{each}) = count(*), sum(c.{each}), NULL) AS {each}" for each in names]
        sums.append("2 * sum(c.count * c.reliable::INTEGER) > sum(c.count) AS reliable")
        query = f"(SELECT {', '.join([*keys.values(), *sums])} FROM {cells} GROUP BY ALL)"
        if len(names) == len(self._adding):
            return query
        same = [f"z.{each} = s.{each}" for each in (identifier(key.column) for key in _places(by))]
        population = f"SELECT sum(z.population) FROM {regions} z WHERE {''.join(same) or 'true'}"
        return f"(SELECT *, 1000 * s.count / nullif(({population}), 0) AS rate FROM {query} s)"


def _places(by: Sequence[Key]) -> list[Key]:
    return [key for key in by if key.role in (Role.ZONE, Role.LARGER_ZONE)]


def _figures(measure: Measure, columns: dict[str, Floats]) -> list[list[float | None] | None]:
    """Return the estimates and the ends of their margins. A summed figure has no ends."""
    blank = np.full_like(columns[measure.column], np.nan)
    value, low, high = (columns.get(name, blank) for name in measure.columns)
    figures = rounded(value, low, high, whole=measure.column == "count")
    return [
        listed(each) if name in columns else None
        for name, each in zip(measure.columns, figures, strict=True)
    ]
