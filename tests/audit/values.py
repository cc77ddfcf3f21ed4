"""The audit's neighbouring inputs for sums, means, quantiles and counted events."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tests.audit import sources
from tests.audit.cases import Case
from tests.audit.tables import CAP, KEYS, KINDS, UNITS

SUM, MEAN, QUANTILES = {"sum": "fare"}, {"mean": "fare"}, {"quantiles": {"fare": [0.5, 0.9]}}
EVERYTHING = SUM | QUANTILES | {"mean": ["fare", "tipped"]}
AWKWARD = [np.nan, np.inf, -np.inf, -0.0, 5e-324, 1.7e308, -1.7e308, 0.1, None]
_PROTECTIONS = UNITS | {"event": {"protect": "row", "count_column": "trips"}}


class OneMoreEvent(Case):
    """Both inputs have the unit's row. They differ by 1 in its count."""

    def rows(self, with_unit: bool) -> pa.Table:
        counts = pa.array(self.unit["trips"].to_numpy() + with_unit)
        unit = self.unit.drop_columns("trips").append_column("trips", counts)
        table = pa.concat_tables([self.rest, unit])
        return table.take(np.random.default_rng(int(with_unit)).permutation(len(table)))


def _rides(fares, who, kinds, trips) -> pa.Table:
    """`who`, `kinds` and `trips` take turns."""
    size = len(fares)
    return pa.table(
        {
            "who": np.resize(who, size),
            "kind": pa.array(np.resize(kinds, size), pa.string()),
            "fare": pa.array(fares, pa.float64()),
            "tipped": np.arange(size) % 3 == 0,
            "trips": np.resize(trips, size),
        }
    )


def fares(name, asked, protection="row", unit=(12.5,), kinds=("ferry",), trips=(1,), people=900):
    """The crowd's fares are whole, and enough for every survey to find them. Some are missing."""
    who = np.repeat(2 * np.arange(people), np.resize([1, 2, 1, 3, 1, 9, 2, 5], people))
    paid = np.rint(np.random.default_rng(0).lognormal(2.5, 0.6, len(who)))
    paid[::40] = np.nan
    rest = _rides(paid, who, ["bus", "tram", "bus", "taxi", "bus"], [1, 2, 0, 1])
    options = {"epsilon": 40, "method": "pooled", "by": {"kind": KINDS}}
    options |= _PROTECTIONS[protection] | asked
    label = f"{name}, {protection}, {' and '.join(asked) or 'counts'}"
    make = OneMoreEvent if protection == "event" else Case
    return make(label, "counts", rest, _rides(list(unit), [7], kinds, trips), options)


def commuter(asked, rows=13, **given) -> Case:
    """One person's fares differ in size and sign."""
    paid = np.resize([12.5, 3, -40, 700], rows)
    return fares(f"{rows} fares", asked, "given cap", paid, **given)


def partly_outside() -> Case:
    """The person has all their weight in the cells, and so none to spare for the rows outside."""
    return fares("partly outside", MEAN, "given cap", [12.5] * 2 * CAP, ["ferry", "sledge"])


def counted_by_their_count() -> Case:
    """One more event would move all 255 in its row to the next octave."""
    case = fares("the count as a value", {"mean": "trips"}, "event", trips=[255])
    return replace(case, may_be_refused=True)


def all_values() -> Iterator[Case]:
    yield fares("far outlier", EVERYTHING, unit=[1e300])
    yield fares("missing", SUM | QUANTILES, unit=[None])
    yield fares("not listed", MEAN, kinds=["sledge"])
    yield fares("no key", QUANTILES).using(by=None)
    yield fares("the only fraction", SUM | QUANTILES).through(sources.view)
    yield fares("empty table", EVERYTHING, people=0)
    yield fares("empty table", EVERYTHING, "private cap", people=0)
    yield fares("empty table", SUM, "private cap", people=0)
    yield fares("awkward", EVERYTHING, "private cap", AWKWARD, KINDS)
    yield fares("all outside", MEAN, "private cap", [1.0] * 5, ["sledge"])
    yield from (commuter(MEAN, CAP + 1), commuter(QUANTILES), commuter(SUM, 50_000))
    yield commuter(SUM | MEAN | {"count": "people"}, kinds=[*KINDS, "sledge"])
    yield commuter(SUM | {"count": "people"}, kinds=["sledge"]).using(by=None)
    counted = {"count_column": "trips"}
    yield commuter(counted, trips=[3, 0, 100_000], kinds=[*KINDS, "sledge"])
    yield commuter(counted | {"count": "people"}, trips=[3, 0], kinds=KINDS)
    yield commuter(counted | SUM | MEAN, trips=[3, 0, 5000], kinds=KINDS)
    yield commuter(counted | SUM | MEAN, trips=[2**24])
    yield fares("a first event", {}, "event", trips=[0])
    yield fares("a first event", EVERYTHING, "event", trips=[0])
    yield fares("a busy row", SUM, "event", trips=[10**9]).through(sources.csv_file)
    yield fares("a busy row outside", MEAN, "event", kinds=["sledge"], trips=[10**9])
    yield counted_by_their_count()
    zoned = KEYS["named polygon"] | KEYS["larger zones"] | {"by": None}
    yield fares("in larger zones", MEAN).using(**zoned).through(sources.view)
    yield replace(partly_outside(), name="partly in larger zones").using(**zoned)
