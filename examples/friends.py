"""A custodian releases a friendship graph, and an analyst studies the synthetic one."""

import networkx as nx

import dpsql
from dpsql.samples import friendships

real = nx.Graph(friendships().tolist())
real.remove_edges_from(list(nx.selfloop_edges(real)))

with dpsql.connect(":memory:") as db:
    db.load(real, table="friends")
    db.budget(limit=1)
    release = db.release_graph("friends", epsilon=1)
    print(release)
    synthetic = release.to_networkx()

    try:
        db.release_graph("friends", epsilon=1, name="one_more")
    except dpsql.BudgetError as refusal:
        print(f"\nA second release is refused: {refusal}\n")

for measure in (nx.number_of_edges, nx.transitivity, nx.degree_assortativity_coefficient):
    print(f"{measure.__name__:34} real {measure(real):<10.5g} synthetic {measure(synthetic):.5g}")
