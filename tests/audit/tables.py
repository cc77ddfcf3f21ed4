"""The audit's neighbouring inputs for releases of counts."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely

from tests.audit import sources
from tests.audit.cases import EPSILON, PROTECTIONS, UNIT_SQUARE, UNUSABLE, Case, respelled, town
from tests.audit.visible import EXPORTS, REPORT

CAP, LIGHT_CAP = 24, 6
UNITS = PROTECTIONS | {"given cap": {"person": "who", "max_points": CAP}}
KINDS = ["bus", "tram", "ferry"]  # the crowd takes no ferry
# The first two overlap, and both border the third.
ZONES = [shapely.box(0, 0, 0.6, 0.5), shapely.box(0.4, 0, 1, 0.5), shapely.box(0, 0.5, 1, 1)]
OVERLAP = (0.5, 0.25)
# The halves and the sides cross, and the last zone is on no side.
PROPERTIES = [
    {"zone": "a", "half": "south", "side": "west", "residents": 700, "stop": "ferry"},
    {"zone": "b", "half": "south", "side": "east", "residents": 0, "stop": "bus"},
    {"zone": "c", "half": "north", "side": None, "residents": 90, "stop": "tram"},
]


def _zones_file(folder: Path) -> Path:
    features = [
        {"type": "Feature", "properties": properties, "geometry": shape.__geo_interface__}
        for properties, shape in zip(PROPERTIES, ZONES, strict=True)
    ]
    path = folder / "zones.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def _kinds_file(folder: Path) -> dict[str, str]:
    path = folder / "kinds.csv"
    path.write_text("\n".join(["kind", *KINDS, KINDS[-1], ""]))
    return {"kind": f"@{path}"}


_PLACE = {"x": "x", "y": "y"}
KEYS = {
    "kind": {"by": {"kind": KINDS}},
    "kind from a file": {"by": _kinds_file},
    "month": {"time": "seen", "every": "month", "period": ("2024-01-01", "2024-05-01")},
    "weekday": {"time": "seen", "every": "weekday"},
    "polygon": _PLACE | {"regions": _zones_file, "key": "zone"},
    "named polygon": {"regions": _zones_file, "key": "stop", "region_column": "kind"},
    "larger zones": {"within": ["half", "side"], "population": "residents"},
    "hexagon": _PLACE | UNIT_SQUARE | {"h3": 3},
    "destination": {"to_x": "to_x", "to_y": "to_y"},
}


def trips(places, who, kinds, days) -> pa.Table:
    """Each ends at the mirror image of its start. `kinds` and `days` of 2024 take turns."""
    x, y = np.reshape(places, (-1, 2)).astype(np.float64).T
    seen = np.datetime64("2024-01-01", "us") + np.resize(days, len(x)).astype("timedelta64[D]")
    columns = {"x": x, "y": y, "to_x": y, "to_y": x, "who": np.resize(who, len(x)), "seen": seen}
    return pa.table(columns | {"kind": pa.array(np.resize(kinds, len(x)), pa.string())})


def counts(name, keys, protection="row", unit=(OVERLAP,), kinds=("ferry",), people=200) -> Case:
    """The unit alone travels in April. The crowd is in every tier, and some are in two."""
    who = np.repeat(2 * np.arange(people), np.resize([1, 2, 1, 3, 1, 9, 2, 30], people))
    rest = trips(town(len(who)), who, ["bus", "tram", "bus", "taxi"], np.arange(-3, 80))
    options = EPSILON | {"method": "pooled"} | UNITS[protection]
    for key in keys:
        options |= KEYS[key]
    label = f"{name}, {protection}, by {' and '.join(keys)}"
    return Case(label, "counts", rest, trips(unit, [7], kinds, [100]), options)


def regular(rows: int, keys=("kind", "month"), protection="given cap") -> Case:
    """All of one person's rows are in one cell."""
    return counts(f"{rows} trips", keys, protection, [OVERLAP] * rows)


def distinct(case: Case) -> Case:
    return replace(case, name=f"{case.name}, people").using(count="people")


def mostly_outside() -> Case:
    """One row is inside the keys, so the cells and the rows left out share the person's budget."""
    kinds = ["ferry", *["sledge"] * 99]
    case = counts("mostly outside", ["kind"], "given cap", [OVERLAP] * len(kinds), kinds)
    return case.using(max_points=128, by={"kind": [*KINDS, *map(str, range(200))]})


def in_larger_zones() -> Case:
    return counts("overlap", ["polygon", "larger zones", "month"])


def one_day(case: Case) -> Case:
    """The unit is the rows of one day, of someone who stays in the data on other days."""
    unit = case.unit.set_column(4, "who", pa.array([2] * len(case.unit)))
    return replace(case, name=f"{case.name}, one day", unit=unit).using(per="day", time="seen")


def person_days() -> Iterator[Case]:
    walker = {"unit": town(12, 1), "kinds": [*KINDS, "sledge"]}
    yield one_day(regular(13))
    yield one_day(regular(500, ["kind"], "private cap"))
    yield one_day(distinct(counts("walker", ["polygon", "kind"], "given cap", **walker)))
    mapped = regular(13, ["kind"])
    options = EPSILON | UNITS["given cap"] | _PLACE | UNIT_SQUARE | {"method": "refine"}
    yield one_day(replace(mapped, name="a map", kind="points", options=options))


def all_tables() -> Iterator[Case]:
    yield from person_days()
    yield counts("overlap", ["polygon"])
    yield counts("border", ["polygon", "kind", "month"], unit=[(0.6, 0.5)])
    yield counts("flow", ["polygon", "destination"])
    yield counts("corner", ["hexagon", "weekday"], unit=[(1, 1)])
    yield counts("not listed", ["kind"], kinds=["sledge"])
    yield counts("empty table", ["kind", "month"], people=0)
    yield counts("empty table", ["kind"], "private cap", people=0)
    sizes = (LIGHT_CAP - 1, LIGHT_CAP, LIGHT_CAP + 1, 13, CAP - 1, CAP, CAP + 1)
    yield from map(regular, sizes)
    yield regular(13, ["hexagon", "weekday"])
    yield regular(100_000, ["kind"], "private cap")
    yield counts("unusable rows", ["hexagon"], "given cap", [OVERLAP, (2, 2), *UNUSABLE * 3])
    walker = {"unit": town(12, 1), "kinds": [*KINDS, "sledge"]}
    yield counts("walker", ["hexagon", "destination"], "private cap", **walker)
    yield distinct(counts("walker", ["polygon", "kind"], "given cap", **walker))
    yield distinct(counts("walker", ["kind"], "private cap", **walker))
    yield counts("walker", ["named polygon", "larger zones", "month"], "private cap", **walker)
    yield distinct(counts("walker", ["polygon", "larger zones", "month"], "given cap", **walker))
    yield mostly_outside()
    yield distinct(mostly_outside())
    listed = counts("walker", ["kind from a file", "month"], "given cap", **walker)
    yield respelled(listed, str, "00{}".format).through(sources.csv_file)
    mapped = counts("walker", ["polygon", "month"], "given cap", **walker)
    yield mapped.through(sources.csv_file).handing_out(*EXPORTS["counts"], REPORT)
