"""A stored table of counts."""

import json
from typing import Any

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.releases import release


class Release(release.Release):
    needed = ("counts", "totals")
    objects = ("about", "spending", *needed, "regions", "measurements", "unbiased_totals")
    drawn = (*needed, "regions")
    example = "SELECT * FROM {}.counts ORDER BY count DESC LIMIT 10"

    def drawing(self, cursor: Connection, handout: Any) -> Any:
        from dpsql.counts.handout import drawing

        return drawing(cursor, handout)

    def round_counts(self, cursor: Connection, handout: Any) -> str:
        from dpsql.counts.handout import round_counts

        return round_counts(cursor, handout)

    @property
    def release_ids(self) -> list[str]:
        return [each["release_id"] for each in self.about["parameters"].get("series", [self.about])]

    @property
    def options(self) -> dict[str, Any]:
        """Add the listed values and polygons to the stored options, from the release's tables.

        Unlisted columns stay unlisted, since new rows may have values that these lacked.
        """
        options = super().options
        if len(self.release_ids) > 1:  # No one source has the rows of all a series' periods.
            del options["period"]
        with catalog.own_cursor(self.connection) as cursor:
            for name in self.about["parameters"]["listed"]:
                column = identifier(name)
                query = f"SELECT {column} FROM {self.schema}.totals WHERE {column} IS NOT NULL"
                values = [value for (value,) in cursor.execute(query).fetchall()]
                options.setdefault("by", {})[name] = values
            for name in self.about["parameters"].get("unlisted", ()):
                options.setdefault("by", {})[name] = None
            if "regions" in self.tables and "h3" not in options:
                regions = cursor.sql(f"FROM {self.schema}.regions").to_arrow_table()
                kept = {
                    "within": options.get("within", []),
                    "population": options.get("population"),
                }
                about = {
                    "area_unit": self.about["area_unit"],
                    "regions_crs": self.about["parameters"].get("regions_crs", ""),
                    "properties": json.dumps(kept),
                }
                options["regions"] = regions.replace_schema_metadata(about)
        return options
