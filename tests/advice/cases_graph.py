"""Refusals of a graph's options and file formats."""

from tests.advice.case import GRAPH, Case, sql, swap

LISTED = f"{GRAPH} --public-nodes nodes.csv"
NODE = f"{GRAPH} --protect node"
SIDE = f"{GRAPH} --protect src --bipartite"
PAIR = f"{GRAPH} --protect pair"

CASES = [
    Case(
        "release graph trips.csv --epsilon 1 --src rider --dst kind --bipartite --time started",
        "A graph has no time of its own",
        "... --period 2024-01-01,2024-02-01",
    ),
    Case(f"{GRAPH} --group team", "names a column of", "... --public-nodes nodes.csv"),
    Case(f"{GRAPH} --node-id id", "names a column of", "... --public-nodes nodes.csv"),
    Case(f"{LISTED} --group degree", "Rename yours", swap("degree", "team")),
    Case(
        f"{GRAPH} --weight calls --count-rows",
        "Choose one",
        swap("--count-rows"),
        swap("--weight calls"),
    ),
    Case(f"{GRAPH} --directed --bipartite", "Leave out --directed", swap("--directed")),
    Case(f"{GRAPH} --directed --method dk-pa", "cannot keep direction", swap("dk-pa", "smooth-dk")),
    Case(f"{LISTED} --method dk-pa", "cannot keep node ids", swap("dk-pa", "smooth-dk")),
    Case(f"{GRAPH} --protect person", "takes pair, node", PAIR, NODE),
    Case(f"{GRAPH} --protect src", "Add --bipartite, or use --protect node.", SIDE, NODE),
    Case(
        f"{GRAPH} --protect src --count-rows",
        "Add --bipartite, or use --protect node without --count-rows.",
        "... --bipartite",
        NODE,
    ),
    Case(
        f"{GRAPH} --protect src --directed --method dk-pa",
        "leave out --method and --directed, or use --protect node without --method and --directed.",
        SIDE,
        NODE,
    ),
    Case(f"{NODE} --bipartite", "--protect src or dst.", SIDE, swap("node", "dst")),
    Case(
        f"{LISTED} --protect node --bipartite",
        "--protect src or dst.",
        swap("--protect node", "--protect src"),
    ),
    Case(
        f"{LISTED} --group team --protect node --directed",
        "Leave out --public-nodes, --group and --directed, or",
        NODE,
        swap("--protect node", "--protect pair"),
        f"{NODE} --private-nodes nodes.csv --group team=a,b",
    ),
    Case(f"{NODE} --weight calls", "Leave out --weight, or", NODE, swap("node", "pair")),
    Case(f"{NODE} --method dk-pa", "Leave out --method, or", NODE, swap("node", "pair")),
    Case(
        "export edges_dp --to g.graphml --table degree_counts",
        "Export degree_counts to a .csv or .parquet file",
        swap("graphml", "csv"),
        swap("graphml", "parquet"),
        given=[GRAPH],
    ),
    Case(
        f"{LISTED} --group team --out g.graphml",
        "XML forbids",
        swap("graphml", "csv"),
        files={"nodes.csv": "id,team\n1,a\x01\n13,b\n"},
    ),
    Case(
        f"{LISTED} --group team --out g.graphml",
        r"'a\uffff'",
        swap("graphml", "txt"),
        files={"nodes.csv": "id,team\n1,a\uffff\n13,b c\n"},
    ),
    Case(
        SIDE,
        "the people seem to be in 'userId'",
        swap("--protect src", "--protect dst"),
        [
            sql("CREATE VIEW rated AS SELECT movieId AS src, userId AS dst FROM edges"),
            swap("edges.csv", "rated"),
        ],
        files={"edges.csv": "movieId,userId\n1,1\n2,1\n2,3\n"},
    ),
]
