"""The audit's neighbouring inputs for releases that hide a node with all its edges."""

from collections.abc import Iterator
from itertools import combinations, pairwise, product

import numpy as np
import pyarrow as pa

from tests.audit import sources
from tests.audit.cases import Case, respelled
from tests.audit.visible import EXPORTS, REPORT

HIDDEN = -1  # before every other id, so that it shifts any numbering


def _rows(pairs, columns=("src", "dst")) -> pa.Table:
    ends = np.array(list(pairs), np.int64).reshape(-1, 2)
    return pa.table(dict(zip(columns, ends.T, strict=True)) | {"amount": ends.sum(axis=1) % 7 + 1})


def node(name, edges, friends) -> Case:
    """The unit has a self-loop, and every other edge of it has a row each way."""
    unit = [(HIDDEN, friend) for friend in (HIDDEN, *friends)]
    unit += [pair[::-1] for pair in unit[::2]]
    options = {"method": "smooth-dk", "protect": "node", "epsilon": 20}
    return Case(name, "graph", _rows(edges), _rows(unit), options)


def _crowd(nodes=300) -> list:
    return (nodes * np.random.default_rng(0).random((3 * nodes, 2)) ** 1.5).astype(int).tolist()


def hub_of_everyone() -> Case:
    return node("a hub linked to everyone", _crowd(), range(300))


def hub_of_leaves() -> Case:
    return node("a hub with private leaves", _crowd(), range(1000, 1200))


def long_paths() -> Case:
    """Chains of nodes with a leaf each. At a cap of 2, an edge at one end displaces the next."""
    chains = np.arange(160).reshape(8, 20)
    links = [pair for chain in chains for pair in pairwise(chain)]
    return node("long paths", links + [(at, at + 1000) for at in range(160)], chains[:, 0])


def full_cliques() -> Case:
    """Their degrees are the ladder's caps."""
    cliques = np.split(np.arange(68), np.cumsum([3, 5, 9, 17, 3, 5, 9]))
    return node("full cliques", [p for each in cliques for p in combinations(each, 2)], range(68))


def hub_of_stars(cap: int) -> Case:
    """The unit fills itself and every star's centre."""
    spokes = [(star, cap * (1 + star) + leaf) for star, leaf in product(range(cap), range(1, cap))]
    return node("a hub of stars", spokes, range(cap))


def shopper(name, person, items, **options) -> Case:
    """Among 300 others, two in five of whom have more items than the cap keeps."""
    random, columns = np.random.default_rng(0), ("src", "dst")[:: 1 if person == "src" else -1]
    baskets = [random.choice(200, 2 if who % 5 < 3 else 12, replace=False) for who in range(300)]
    rest = _rows(((who, item) for who, basket in enumerate(baskets) for item in basket), columns)
    options = {"method": "smooth-dk", "epsilon": 8, "bipartite": True, "protect": person} | options
    return Case(name, "graph", rest, _rows(product([HIDDEN], items), columns), options)


def buyer_of_everything(person: str) -> Case:
    return shopper("a buyer of everything", person, [*range(200), 3, 3], weight="amount")


def quick_nodes() -> Iterator[Case]:
    yield from (hub_of_leaves(), long_paths(), full_cliques())
    # The unit alone makes a file's ids text.
    yield respelled(hub_of_everyone(), str, _as_text).through(sources.csv_file)
    yield node("nobody else", [], range(50))
    yield buyer_of_everything("src")
    private = shopper("private items", "dst", range(-90, 0), count_rows=True)
    yield respelled(private, str, _as_text).through(sources.csv_file)


def all_nodes() -> Iterator[Case]:
    yield from quick_nodes()
    yield from (hub_of_stars(20), hub_of_everyone().using(epsilon=1000), buyer_of_everything("dst"))
    yield hub_of_everyone().through(sources.view)
    for case in (full_cliques(), buyer_of_everything("src")):
        yield case.through(sources.csv_file).handing_out(*EXPORTS["graph"], REPORT)


def _as_text(id: int) -> str:
    return "someone" if id == HIDDEN else str(id)
