"""A school releases its contacts, and an analyst asks what keeping classes apart would do."""

import networkx as nx
import numpy as np
import pyarrow as pa

import dpsql

CLASSES, CLASS_SIZE = 12, 25
RATE = 0.007  # of infection, for each unit of an edge's weight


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


def main():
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
    main()
