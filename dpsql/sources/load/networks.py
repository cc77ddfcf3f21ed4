"""GraphML, GEXF, GML and Pajek files, read by networkx. Ids are always text."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from dpsql.db.catalog import Connection
from dpsql.errors import FileError
from dpsql.sources.load.objects import read_object
from dpsql.sources.load.rows import Rows
from dpsql.sources.load.text_file import TextFile, as_utf8

_PAJEK_SECTIONS = {"*network": "", "*vertices": "nodes", "*edges": "arcs", "*arcs": "arcs"}


def read_network(
    connection: Connection,
    path: Path,
    *,
    parse: Callable[[TextFile], Any],
    encoding: str | None = None,
) -> Rows:
    import networkx as nx

    with as_utf8(path, encoding) as file, warnings.catch_warnings(action="ignore"):
        try:
            graph = parse(file)
        except (
            *(nx.NetworkXException, ElementTree.ParseError, StopIteration),
            *(AttributeError, LookupError, RuntimeError, TypeError, ValueError),
        ) as error:
            raise FileError(
                f"networkx cannot read {path.name} ({error}). Mend it, or save it as an edge list."
            ) from error
    rows = read_object(connection, graph)
    notes = ("The file's edges have a direction, which --directed keeps.",) * graph.graph["arcs"]
    # networkx groups edges by node, so that one edge could move many others.
    query = f"SELECT * REPLACE (src::VARCHAR AS src, dst::VARCHAR AS dst) FROM ({rows.query})"
    return replace(rows, query=f"{query} ORDER BY ALL", notes=rows.notes + notes)


def graphml(file: TextFile) -> Any:
    import networkx as nx

    return _xml(file, lambda stream: nx.read_graphml(stream, force_multigraph=True))


def gexf(file: TextFile) -> Any:
    import networkx as nx

    return _xml(file, nx.read_gexf)


def _xml(file: TextFile, read: Callable[[Any], Any]) -> Any:
    with file.open("rb") as stream:
        graph = read(stream)
        stream.seek(0)
        written = sum(tag.tag.split("}")[-1] == "edge" for _, tag in ElementTree.iterparse(stream))
    if graph.number_of_edges() < written:
        raise ValueError("it would lose edges: of a second or nested graph, or with one id")
    if (weight := graph.graph.get("edge_default", {}).get("weight")) is not None:
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault("weight", weight)
    graph.graph["arcs"] = graph.is_directed()
    return graph


def gml(file: TextFile, *, labels: bool = True) -> Any:
    import networkx as nx

    graph = nx.parse_gml((line.rstrip("\r\n") for line in file.lines()), label=None)
    graph.graph["arcs"] = graph.is_directed()
    names = {id: str(node.get("label", id) if labels else id) for id, node in graph.nodes.items()}
    if len(set(names.values())) < len(names):
        raise FileError(
            f"Two nodes of {file.path.name} have one label. "
            "Name nodes by their ids, with `dpsql load --format gml-ids`."
        )
    return nx.relabel_nodes(graph, names)


def pajek(file: TextFile) -> Any:
    """networkx takes comments and later headings for edges, and edges for unlisted vertices."""
    import networkx as nx

    sections: dict[str, list[str]] = {"": [], "nodes": [], "arcs": []}
    heading, directed = "", False
    for number, line in enumerate(map(str.strip, file.lines()), 1):
        if line.startswith("*"):
            heading = line.split()[0].lower()
            if heading not in _PAJEK_SECTIONS or (heading == "*vertices" and sections["nodes"]):
                raise file.error(number, "only one network of *Edges and *Arcs can be read.")
        elif line and not line.startswith("%"):
            section = _PAJEK_SECTIONS.get(heading)
            if not section or not re.match(r"\d+\s+\d+\b" if section == "arcs" else r"\d+", line):
                raise file.error(number, "this is not Pajek. For an edge list, use --format edges.")
            sections[section].append(line)
            directed |= heading == "*arcs"
    nodes = {end: f"{end} {end}" for line in sections["arcs"] for end in line.split()[:2]}
    nodes |= {line.split()[0]: line for line in sections["nodes"] if line.split()[1:]}
    # As arcs, each edge keeps its ends as they are written.
    graph = nx.parse_pajek([f"*vertices {len(nodes)}", *nodes.values(), "*arcs", *sections["arcs"]])
    if len(graph) < len(nodes):
        raise FileError(f"Two vertices of {file.path.name} have one label. Give each its own.")
    graph.graph["arcs"] = directed
    return graph
