"""Contacts are released, and an analyst asks what interventions would do to an epidemic.

A school hides each relationship, and its list of classes is public. A town hides each person, with
their age group.
"""

import networkx as nx
import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import dpsql

CLASSES, CLASS_SIZE = 12, 25
RATE = 0.007  # of infection, for each unit of an edge's weight

AGES = ["0-9", "10-19", "20-29", "30-39", "40-49", "50-59", "60-69", "70+"]
TOWN_CHANCE = 0.16  # This is the chance that a case in the town infects one contact.
# Each intervention stops this share of the contacts whose two age groups, by number, pass its test.
INTERVENTIONS = {
    "none": (0, lambda a, b: a < 0),
    "shield the over-70s": (0.8, lambda a, b: (a == 7) | (b == 7)),
    "close schools": (0.9, lambda a, b: (a == b) & (a < 2)),
    "work from home": (0.7, lambda a, b: (np.minimum(a, b) >= 2) & (np.maximum(a, b) < 6)),
    "vaccinate ages 10 to 39": (0.9, lambda a, b: np.isin(a, (1, 2, 3)) | np.isin(b, (1, 2, 3))),
}


def outbreak_sizes(edges, classes, rate=RATE, runs=200):
    """The mean cases from one random first case: with all contacts, and with classes kept apart.

    `edges` has the columns src, dst and weight, and `classes` maps each id to its class. In this
    SIR epidemic a case has one chance to infect each contact, so the outbreak is the first case's
    component among the edges that would pass it on.
    """
    generator = np.random.default_rng(0)
    ends = np.column_stack([edges["src"], edges["dst"]])
    chance = 1 - np.exp(-rate * np.asarray(edges["weight"], dtype=float))
    same_class = np.array([classes[src] == classes[dst] for src, dst in ends.tolist()])

    def cases(chances):
        graph = nx.empty_graph(classes)
        graph.add_edges_from(ends[generator.random(len(ends)) < chances].tolist())
        return sum(len(part) ** 2 for part in nx.connected_components(graph)) / len(classes)

    return [
        float(np.mean([cases(chances) for _ in range(runs)]))
        for chances in (chance, chance * same_class)
    ]


def school():
    """Contacts and classes. Classmates meet often and for long, and others seldom and briefly."""
    generator = np.random.default_rng(0)
    classes = generator.permutation(CLASSES * CLASS_SIZE) // CLASS_SIZE
    src, dst = np.triu_indices(len(classes), 1)
    same_class = classes[src] == classes[dst]
    met = generator.random(len(src)) < np.where(same_class, 0.9, 0.12)
    weight = np.ceil(generator.lognormal(np.where(same_class, 2.3, 0.0), 1.0))
    contacts = {"src": src[met], "dst": dst[met], "weight": weight[met]}
    return contacts, {pupil: f"class {number + 1}" for pupil, number in enumerate(classes)}


def town(people=20_000, seed=0):
    """Contacts and age groups. People meet their peers, parents and colleagues, some far more."""
    generator = np.random.default_rng(seed)
    ages = generator.choice(8, people, p=[0.11, 0.12, 0.13, 0.14, 0.14, 0.13, 0.11, 0.12])
    a, b = np.indices((8, 8))
    are_at_work = (np.minimum(a, b) >= 2) & (np.maximum(a, b) < 6)
    rates = 0.2 + np.diag([6, 9, 3, 2, 2, 2, 2, 1.5]) + 1.0 * (abs(a - b) == 3) + 1.2 * are_at_work
    activity = generator.gamma(4, size=people)

    def some(age, count):
        members = np.flatnonzero(ages == age)
        return generator.choice(members, count, p=activity[members] / activity[members].sum())

    pairs = []
    for one, other in zip(*np.triu_indices(8), strict=True):
        count = round(rates[one, other] * people / (16 if one == other else 8))
        pairs.append([some(one, count), some(other, count)])
    src, dst = np.unique(np.sort(np.hstack(pairs), axis=0), axis=1)
    contacts = {"src": src[src != dst], "dst": dst[src != dst]}
    return contacts, {"id": np.arange(people), "age": np.array(AGES)[ages]}


def attack_rates(edges, nodes, runs=10):
    """The share of people whom a large outbreak reaches, under each intervention."""
    generator = np.random.default_rng(0)
    ages = np.array([AGES.index(age) for age in nodes["age"]])[np.argsort(nodes["id"])]
    ends = np.array([edges["src"], edges["dst"]])

    def reached(chances):
        src, dst = ends[:, generator.random(len(chances)) < chances]
        passed_on = coo_array((np.ones(len(src)), (src, dst)), (len(ages),) * 2)
        return np.bincount(connected_components(passed_on, directed=False)[1]).max() / len(ages)

    return {
        name: float(
            np.mean([reached(TOWN_CHANCE * (1 - stopped * test(*ages[ends]))) for _ in range(runs)])
        )
        for name, (stopped, test) in INTERVENTIONS.items()
    }


def with_people_hidden():
    contacts, people = town()
    with dpsql.connect(":memory:") as db:
        db.load(pa.table(contacts), table="contacts")
        db.load(pa.table(people), table="people")
        release = db.release_graph(
            "contacts", epsilon=2, protect="node", private_nodes="people", group={"age": AGES}
        )
        print(f"\n{release}")
        synthetic = [release.table(name).fetchnumpy() for name in ("edges", "nodes")]

    real, made = attack_rates(contacts, people), attack_rates(*synthetic)
    print(f"\n{'Share of the town infected':28}{'real':>8}{'synthetic':>11}")
    for name in sorted(real, key=real.get):
        print(f"{name:28}{real[name]:8.1%}{made[name]:11.1%}")


def with_relationships_hidden():
    contacts, classes = school()
    with dpsql.connect(":memory:") as db:
        db.load(pa.table(contacts), table="contacts")
        release = db.release_graph(
            "contacts", epsilon=1, public_nodes=classes, group="class", weight="weight"
        )
        print(release)
        synthetic = release.table("edges").fetchnumpy()

    print(f"\n{f'Mean cases among {len(classes)}':22}{'all contacts':>14}{'classes apart':>15}")
    for name, edges in (("real", contacts), ("synthetic", synthetic)):
        together, apart = outbreak_sizes(edges, classes)
        print(f"{name:22}{together:14.1f}{apart:15.1f}")


if __name__ == "__main__":
    with_relationships_hidden()
    with_people_hidden()
