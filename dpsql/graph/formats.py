"""The file formats that only a graph fits."""

import re
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, literal, statement
from dpsql.export.contents import Column, about_json, main_table, tables
from dpsql.export.single_file import SingleFile, append_lines, copy_to
from dpsql.releases.release import Release

_TYPES = {"BIGINT": "long", "INTEGER": "int", "DOUBLE": "double", "BOOLEAN": "boolean"}
_NOT_XML = "[\\x00-\\x08\\x0B\\x0C\\x0E-\\x1F\ufffe\uffff]"  # Python and DuckDB read it alike


class EdgeList(SingleFile):
    """Node pairs, one a line."""

    about_beside = True
    bad_id = re.compile(r'[\s#]|^[%"]|^$')
    bad_id_cause = "readers such as networkx would split it, or see a comment or a quotation"

    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        edges = main_table(cursor, release)
        if any(column.type == "VARCHAR" for column in edges.columns):
            ends = f"SELECT DISTINCT unnest([src, dst]) FROM ({edges.query}) ORDER BY 1 ASC"
            self.check_ids([text for (text,) in cursor.execute(ends).fetchall()])
        options = "FORMAT csv, DELIMITER ' ', HEADER false, QUOTE '', ESCAPE ''"
        copy_to(cursor, edges.query, draft, options)


class GraphMl(SingleFile):
    """With `about` as JSON in an attribute of the graph."""

    bad_id = re.compile(_NOT_XML)
    bad_id_cause = "XML forbids one of its characters"

    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        ours = tables(cursor, release)
        nodes, edges = ours["nodes"], ours["edges"]
        (node_id, *attributes), (src, dst) = nodes.columns, edges.columns
        data = [
            f"""coalesce('<data key="d{key}">' || {_text(column)} || '</data>', '')"""
            for key, column in enumerate(attributes)
        ]
        node = " || ".join([f"""'<node id="' || {_text(node_id)} || '">'""", *data, "'</node>'"])
        edge = f"""'<edge source="' || {_text(src)} || '" target="' || {_text(dst)} || '"/>'"""
        with draft.open("wb") as file:
            file.write(_opening(attributes, about_json(cursor, release)).encode())
            append_lines(cursor, f"SELECT {node} FROM ({nodes.query})", file)
            append_lines(cursor, f"SELECT {edge} FROM ({edges.query})", file)
            file.write(b"</graph>\n</graphml>\n")


def _opening(attributes: list[Column], about: str) -> str:
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '<key id="about" for="graph" attr.name="about" attr.type="string"/>',
        *(
            f'<key id="d{key}" for="node" attr.name={quoteattr(column.name)} '
            f'attr.type="{_TYPES.get(column.type, "string")}"/>'
            for key, column in enumerate(attributes)
        ),
        '<graph edgedefault="undirected">',
        f'<data key="about">{escape(about)}</data>',
    ]
    return "\n".join(lines) + "\n"


def _text(column: Column) -> str:
    text = f"CAST({identifier(column.name)} AS VARCHAR)"
    if column.type in _TYPES:
        return text
    return statement("graph/xml_text", text=text, forbidden=literal(_NOT_XML))
