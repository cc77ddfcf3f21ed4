"""Refusals about public lists: those of --by, and of --public-nodes."""

import networkx as nx
import pandas as pd

from tests.advice.case import COUNTS, GRAPH, Case, sql, swap, write

KINDS = "kind=bus,tram"
FROM_FILE = COUNTS.replace(KINDS, "kind=@k.csv")
OF_T = "release counts t.csv --epsilon 1 --protect row"
OF_TABLE = "release counts typed --epsilon 1 --protect row"
LISTED = f"{GRAPH} --public-nodes n.csv"
IDS = pd.DataFrame({"id": range(20)})
TOWNS = "who,town\na,Malmö\n"


def counts(**options):
    return lambda db: db.release_counts("trips.csv", 1, protect="row", **options)


def graph(**options):
    return lambda db: db.release_graph("edges.csv", 1, **options)


def load_ids(db):
    db.load(IDS, table="ids")


CASES = [
    Case(counts(by=5), "takes text or a list", counts(by=KINDS), counts(by=[KINDS])),
    Case(f"{COUNTS} --by kind=ferry", "names a column twice", swap(" --by kind=ferry", ",ferry")),
    Case(
        COUNTS.replace(KINDS, "kind"),
        "needs its values",
        COUNTS,
        (write("k.txt", "bus\ntram\n"), swap("kind", "kind=@k.txt")),
    ),
    Case(COUNTS.replace(KINDS, "kind=,"), "has no values", COUNTS),
    Case(f"{COUNTS} --method best", "--method must be one of pooled", swap("best", "pooled")),
    Case(
        f"{OF_TABLE} --by paid=yes",
        "List it as 'true'",
        swap("yes", "true"),
        given=["load trips.csv", sql("CREATE TABLE typed AS SELECT true AS paid")],
    ),
    Case(
        f"{OF_T} --by code=250,250.0",
        "one value in a text file",
        swap(",250.0"),
        (sql("CREATE TABLE typed AS SELECT '250.0' AS code"), swap("t.csv", "typed")),
        files={"t.csv": "who,code\na,250.0\n"},
    ),
    Case(
        f"""{OF_T} --by 'dose="2,000"'""",
        "could be 2 or 2000",
        swap(",000"),
        files={"t.csv": "who;dose\na;2,000\n"},
    ),
    Case(FROM_FILE, "Check the path after the @", (write("k.csv", "kind\nbus\n"), "...")),
    Case(
        FROM_FILE,
        "could be a heading or a value",
        swap("k.csv", "k.csv:bus"),
        (write("k.csv", "kind\ntram\n"), "..."),
        (write("k.csv", "kind\nbus\ntram\n"), "..."),
        files={"k.csv": "bus\ntram\n"},
    ),
    Case(
        FROM_FILE,
        "none is called 'kind'",
        swap("k.csv", "k.csv:mode"),
        (write("k.txt", "bus\n"), swap("k.csv", "k.txt")),
        files={"k.csv": "code,mode\n1,bus\n"},
    ),
    Case(
        f"{OF_T} --by town=@k.txt --encoding cp1252",
        "If it is for the data alone",
        (
            "load t.csv --encoding cp1252 --replace",
            f"{OF_T} --by town=@k.txt".replace("t.csv", "t"),
        ),
        files={"t.csv": TOWNS.encode("cp1252"), "k.txt": "Malmö\n"},
    ),
    Case(
        f"{OF_T} --by town=@k.txt",
        "Save the list as UTF-8",
        (write("k.txt", "Malmö\n"), "..."),
        files={"t.csv": TOWNS, "k.txt": "Malmö\n".encode("cp1252")},
    ),
    Case(graph(public_nodes=nx.path_graph(3)), "a networkx graph", graph(public_nodes=range(20))),
    Case(f"{GRAPH} --public-nodes edges.csv", "own source", f"{GRAPH} --public-nodes nodes.csv"),
    Case(
        f"{GRAPH} --public-nodes a.db --db a.db",
        "Name one of its tables as --public-nodes",
        swap("nodes a.db", "nodes nodes"),
        given=["load nodes.csv --db a.db"],
    ),
    Case(
        graph(public_nodes=range(20), group="team"),
        "needs each id's group",
        graph(public_nodes="nodes.csv", group="team"),
        ("load nodes.csv", graph(public_nodes="nodes", group="team")),
        graph(public_nodes={id: id % 2 for id in range(20)}, group="team"),
    ),
    Case(
        graph(public_nodes=range(20), node_id="id"), "Leave it out", graph(public_nodes=range(20))
    ),
    Case(
        graph(public_nodes=IDS),
        "A whole table goes to `load` first",
        (load_ids, graph(public_nodes="ids")),
    ),
    Case(graph(public_nodes=[(1, 2)]), "as numbers or text", graph(public_nodes=[1, "2"])),
    Case(
        LISTED,
        "Give --node-id one of: member, team",
        "... --node-id member",
        files={"n.csv": "member,team\n1,a\n12,b\n"},
    ),
    Case(
        LISTED,
        "could be a column's name or an id",
        "... --node-id member",
        (write("n.csv", "id\nmember\n1\n12\n"), "..."),
        files={"n.csv": "member\n1\n12\n"},
    ),
]
