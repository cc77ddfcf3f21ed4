"""A graph as node pairs, one a line."""

import re
from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.export.contents import main_table
from dpsql.export.single_file import SingleFile, copy_to
from dpsql.releases.release import Release


class EdgeList(SingleFile):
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
