"""A stored table of counts."""

from typing import Any

from dpsql.db import catalog
from dpsql.db.statements import identifier
from dpsql.releases import release


class Release(release.Release):
    needed = ("counts", "totals")
    objects = ("about", "spending", *needed, "regions", "measurements")
    example = "SELECT * FROM {}.counts ORDER BY count DESC LIMIT 10"

    @property
    def options(self) -> dict[str, Any]:
        options = super().options
        with catalog.own_cursor(self.connection) as cursor:
            for name in self.about["parameters"]["listed"]:
                column = identifier(name)
                query = f"SELECT {column} FROM {self.schema}.totals WHERE {column} IS NOT NULL"
                options.setdefault("by", {})[name] = [
                    v for (v,) in cursor.execute(query).fetchall()
                ]
            if "regions" in self.tables and "h3" not in options:
                regions = cursor.sql(f"FROM {self.schema}.regions").to_arrow_table()
                options["regions"] = regions.replace_schema_metadata(
                    {"area_unit": self.about["area_unit"]}
                )
        return options
