"""A graph as node pairs, one a line."""

from pathlib import Path

from dpsql.catalog import Connection
from dpsql.files.export.contents import main_table
from dpsql.files.export.single_file import SingleFile, copy_to
from dpsql.release import Release
from dpsql.statements import statement


class EdgeList(SingleFile):
    kinds = ("graph",)
    about_beside = True

    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        edges = main_table(cursor, release)
        is_text = any(column.type == "VARCHAR" for column in edges.columns)
        query = statement("export/quoted_edges", edges=edges.query) if is_text else edges.query
        options = "FORMAT csv, DELIMITER ' ', HEADER false, QUOTE '', ESCAPE ''"
        copy_to(cursor, query, draft, options)
