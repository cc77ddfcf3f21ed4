"""The audit's neighbouring inputs for private groups, and for a list of the side that is shown."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

import dpsql
from tests.audit import nodes, sources
from tests.audit.cases import Case
from tests.audit.visible import EXPORTS, REPORT

ROLES = ["a", "b", "c"]


def _with_roles(edges: pa.Table, ids: list, roles: list) -> pa.Table:
    """Put both tables in one, so that the unit holds its rows of each."""
    people = pa.table({"id": pa.array(ids, pa.string()), "role": pa.array(roles, pa.string())})
    return pa.concat_tables([edges, people], promote_options="default")


def two_files(db: dpsql.Database, rows: pa.Table, folder: Path) -> Path:
    csv.write_csv(rows.filter(pc.field("id").is_valid()).select(["id", "role"]), folder / "who.csv")
    edges = rows.filter(pc.field("id").is_null()).select(["src", "dst"])
    return sources.csv_file(db, edges, folder)


def grouped(case: Case, own_roles: list[str | None]) -> Case:
    """One in four of the others has an unlisted role. A row of the unit makes the ids text."""
    ids = range(1300)
    roles = [[*ROLES, "unlisted"][id % 4] for id in ids]
    own_ids = [*[str(nodes.HIDDEN)] * len(own_roles), "an alias"]
    rest = _with_roles(case.rest, list(map(str, ids)), roles)
    unit = _with_roles(case.unit, own_ids, [*own_roles, None])
    case = replace(case, name=f"{case.name}, in groups", rest=rest, unit=unit, source=two_files)
    return case.using(private_nodes=lambda folder: folder / "who.csv", group={"role": ROLES})


def catalogued(person: str, **options) -> Case:
    """The list lacks some items that are bought, and has some that never are."""
    case = nodes.shopper("a buyer of a whole catalogue", person, range(-5, 250), **options)
    return case.using(public_nodes=list(range(20, 260)))


def quick_private_nodes() -> Iterator[Case]:
    yield grouped(nodes.hub_of_everyone(), ["c", "b", None])
    yield catalogued("src", weight="amount")


def all_private_nodes() -> Iterator[Case]:
    yield from quick_private_nodes()
    for case in (nodes.hub_of_leaves(), nodes.long_paths(), nodes.full_cliques()):
        yield grouped(case, ["a"])
    for case in (grouped(nodes.hub_of_everyone(), ["a"]), catalogued("dst")):
        yield case.handing_out(*EXPORTS["graph"], REPORT)
