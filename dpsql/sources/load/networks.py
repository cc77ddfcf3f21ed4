"""GML, Pajek, GraphML and GEXF files: their edges, weights and sides, with ids as text.

networkx parses only GML. It refuses a whole XML file for mixed directions or for an attribute that
it cannot parse, and it takes Pajek's comments and later headings for edges.
"""

import re
import shlex
from collections.abc import Callable
from pathlib import Path
from sys import intern
from typing import Any
from xml.etree.ElementTree import Element, ParseError, iterparse, parse

from dpsql.errors import FileError
from dpsql.sources.load.edges import ABSENT, Network, as_number, edge_rows, from_networkx
from dpsql.sources.load.files import as_file_error
from dpsql.sources.load.reading import Reading, Rows
from dpsql.sources.load.text_file import TextFile, as_utf8

Data = tuple[tuple[str | None, str | None], ...]  # These are the keys and texts of an element.

_MALFORMED = (ParseError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_DIRECTED = "The file's edges have a direction, which --directed keeps."
_MIXED = "Some edges have no direction: --directed makes each one arc."
_PAJEK_LINES = {"*vertices": r"\d+", "*edges": r"\d+\s+\d+\b", "*arcs": r"\d+\s+\d+\b"}


def read_network(parser: Callable[[TextFile], Network], reading: Reading, path: Path) -> Rows:
    with as_utf8(path, reading.encoding) as file, _parse_errors(path, *_MALFORMED):
        network = parser(file)
    rows = edge_rows(reading, network)
    directions = {directed for _, _, directed, _ in network.edges}
    if True in directions:
        reading.note(_DIRECTED, _DIRECTED)
    if len(directions) > 1:
        reading.note(_MIXED, _MIXED)
    # networkx groups edges by node, so without sorting one edge could move many others.
    return Rows(f"{rows.query} ORDER BY ALL")


def _parse_errors(path: Path, *kinds: type[Exception]) -> Any:
    return as_file_error(f"Cannot read {path.name}", "Mend it, or save it as an edge list.", *kinds)


def gml(file: TextFile, *, labels: bool = True) -> Network:
    import networkx as nx

    # networkx refuses parallel edges without this key, which other programs do not write.
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", "".join(file.lines()), count=1)
    with _parse_errors(file.path, nx.NetworkXException, StopIteration):
        graph = nx.parse_gml(re.split("\r\n?|\n", text), label=None)
    names = {id: str(node.get("label", id) if labels else id) for id, node in graph.nodes.items()}
    if len(set(names.values())) < len(names):
        raise FileError(
            f"Two nodes of {file.path.name} have one label. "
            "Name nodes by their ids, with `dpsql load --format gml-ids`."
        )
    return from_networkx(graph, names)


def pajek(file: TextFile) -> Network:
    heading, labels, lines = "", dict[str, str](), []
    for number, line in enumerate(map(str.strip, file.lines()), 1):
        if line.startswith("*"):
            heading = line.split()[0].lower()
            if heading not in ("*network", *_PAJEK_LINES) or (heading == "*vertices" and labels):
                raise file.error(number, "only one network of *Edges and *Arcs can be read.")
        elif line and not line.startswith("%"):
            if heading not in _PAJEK_LINES or not re.match(_PAJEK_LINES[heading], line):
                fix = "For an edge list, use `dpsql load --format edges`."
                raise file.error(number, f"this is not Pajek. {fix}")
            first, second, third, *_ = *shlex.split(line), "", ""
            if heading == "*vertices":
                labels[first] = second or first
            else:
                weight = ABSENT if as_number(third) is None else third
                lines.append((first, second, heading == "*arcs", weight))
    labels = {end: end for line in lines for end in line[:2]} | labels
    if len(set(labels.values())) < len(labels):
        raise FileError(f"Two vertices of {file.path.name} have one label. Give each its own.")
    edges = [(labels[a], labels[b], directed, weight) for a, b, directed, weight in lines]
    return Network(dict.fromkeys(labels.values()), edges, as_written=True)


def graphml(file: TextFile) -> Network:
    """Each edge's element is emptied once it is read, since elements take most of the memory."""
    written, by_default = [], []
    with file.open("rb") as stream:
        for event, element in iterparse(stream, ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            if tag == "graph" and event == "start":
                by_default.append(str(element.get("edgedefault") == "directed").lower())
            elif tag == "graph":
                by_default.pop()
            elif tag == "edge" and event == "end" and by_default:
                src, dst = intern(element.attrib["source"]), intern(element.attrib["target"])
                directed = element.get("directed", by_default[-1]) in ("true", "1")
                written.append((src, dst, directed, _data(element)))
                if element.find("{*}graph") is None:  # A nested graph's nodes are read below.
                    element.clear()
    root = _checked(element)
    keys = [key for key in root.iterfind("{*}key") if key.get("attr.name")]
    names = {key.get("id"): key.attrib["attr.name"] for key in keys}
    usual = _defaults([key for key in keys if key.get("for") != "node"], "attr.name")

    def value(data: Data, name: str, default: object) -> object:
        return {names.get(key): text for key, text in data}.get(name, default)

    nodes = root.iterfind(".//{*}node")
    sides = {node.get("id"): value(_data(node), "bipartite", None) for node in nodes}
    root.clear()
    weight = usual.get("weight", ABSENT)
    return Network(
        sides, [(a, b, arc, value(data, "weight", weight)) for a, b, arc, data in written]
    )


def _data(element: Element) -> Data:
    found = element.iterfind("{*}data") if len(element) else ()
    return tuple((data.get("key"), data.text) for data in found)


def gexf(file: TextFile) -> Network:
    with file.open("rb") as stream:
        [graph] = _checked(parse(stream).getroot()).iterfind("{*}graph")
    declared = {
        kind: graph.findall(f"{{*}}attributes[@class='{kind}']/{{*}}attribute")
        for kind in ("node", "edge")
    }
    titles = {(kind, a.get("id")): a.get("title") for kind in declared for a in declared[kind]}
    defaults, usual = _defaults(declared["edge"], "title"), graph.get("defaultedgetype")

    def values(element: Element, kind: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for each in element.iterfind("{*}attvalues/{*}attvalue"):
            name = titles.get((kind, each.get("for"))) or each.get("for", "")
            found[name] = None if name in found else each.get("value")  # It changes over time.
        return found | element.attrib

    edges = []
    for edge in graph.iterfind(".//{*}edge"):
        src, dst, kind = edge.attrib["source"], edge.attrib["target"], edge.get("type", usual)
        weight = (defaults | values(edge, "edge")).get("weight", ABSENT)
        is_mutual = kind == "mutual" and usual == "directed"
        edges.append((src, dst, kind == "directed" or is_mutual, weight))
        if is_mutual and src != dst:
            edges.append((dst, src, True, weight))
    nodes = graph.iterfind(".//{*}node")
    return Network({node.get("id"): values(node, "node").get("bipartite") for node in nodes}, edges)


def _checked(root: Element) -> Element:
    if len(root.findall("{*}graph")) != 1 or root.find(".//{*}hyperedge") is not None:
        raise ValueError("it must hold one graph, without hyperedges, or it would lose edges")
    return root


def _defaults(declared: list[Element], name: str) -> dict[str, Any]:
    found = {each.get(name, ""): each.findtext("{*}default") for each in declared}
    return {key: value for key, value in found.items() if value is not None}
