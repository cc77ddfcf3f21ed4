"""The pure-SQL macros of a point release."""

import json

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, literal, statement
from dpsql.points.box import Box


def create_macros(cursor: Connection, name: str) -> None:
    """For the release NAME in the current database, whose tables must exist."""
    schema = catalog.qualified(cursor, name)
    (about,) = catalog.records(cursor, f"FROM {schema}.about")
    parameters = json.loads(about["parameters"])
    box = Box(*parameters["bounds"])
    wraps = parameters["coordinates"] == "lonlat" and max(-box.xmin, box.xmax) >= 180
    fragments = {
        "schema": schema,
        "name": identifier(name),  # without the database, whose file may be renamed
        "release_id": literal(about["release_id"]),
        "range_count": "dp_range_count" if wraps else "range_count",
        # Older clients take only constants as defaults; an exponent makes one a DOUBLE.
        **{side: f"{edge:.17e}" for side, edge in box._asdict().items()},
    }
    cursor.execute(statement("points/macros", **fragments))
    if wraps:
        cursor.execute(statement("points/wrapping_range_count", **fragments))
