"""Refusals of private groups, and of a list for the side that is not hidden."""

from tests.advice.case import GRAPH, Case, sql, swap

NODE = f"{GRAPH} --protect node"
PRIVATE = f"{NODE} --private-nodes nodes.csv --group team=a,b"
MANY = ",".join(map(str, range(101)))

CASES = [
    Case(f"{NODE} --group team=a,b", "Give their table as --private-nodes", PRIVATE),
    Case(f"{NODE} --private-nodes nodes.csv", "--group COL=A,B,C", PRIVATE),
    Case(PRIVATE.removesuffix("=a,b"), "--group team=A,B,C", PRIVATE),
    Case(PRIVATE.replace("a,b", MANY), "List fewer, larger groups", PRIVATE),
    Case(PRIVATE.replace("--protect node", ""), "Give --protect node.", PRIVATE),
    Case(
        lambda db: db.release_graph(
            "edges.csv", 1, protect="node", private_nodes={1: "a"}, group="team=a,b"
        ),
        "Data in memory goes to `load` first",
        ("load nodes.csv", PRIVATE.replace("nodes.csv", "nodes")),
        implied=["--epsilon", "--protect", "--group"],
    ),
    Case(f"{PRIVATE} --bipartite", "leave out --bipartite", PRIVATE),
    Case(f"{PRIVATE} --directed", "Leave out --directed.", PRIVATE),
    Case(f"{PRIVATE} --public-nodes nodes.csv", "Leave out --public-nodes.", PRIVATE),
    Case(PRIVATE.replace("a,b", "red,blue"), "List the values as --private-nodes spells", PRIVATE),
    Case(
        PRIVATE,
        "Give --node-id the column that holds the same ids",
        "... --node-id badge",
        files={"nodes.csv": "id,badge,team\n901,1,a\n902,13,b\n"},
    ),
    Case(
        f"{NODE} --private-nodes edges.csv --node-id src --group calls=1,2",
        "reads the edges' own source",
        PRIVATE,
    ),
    Case(
        PRIVATE.replace("nodes.csv", "ranked"),
        "One row behind ranked could change many",
        "... --trust-view",
        given=[
            "load nodes.csv",
            sql("CREATE VIEW ranked AS SELECT id, first(team) OVER () AS team FROM nodes"),
        ],
    ),
    Case(
        f"{GRAPH} --bipartite --protect src --public-nodes nodes.csv --group team",
        "cannot yet keep groups. Leave out --group, or",
        swap("--group team"),
        swap("--protect src", "--protect pair"),
    ),
]
