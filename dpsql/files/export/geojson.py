"""A point release's cells as GeoJSON polygons, with `about` as a member of the collection."""

from pathlib import Path

from dpsql.catalog import Connection
from dpsql.errors import UsageError
from dpsql.files.export.contents import PLANAR, about_json, main_table
from dpsql.files.export.single_file import SingleFile, append_lines
from dpsql.release import Release
from dpsql.statements import statement


class GeoJson(SingleFile):
    kinds = ("points",)

    def check(self, kinds: dict[str, str], replace: bool, kept: list[Path]) -> None:
        if PLANAR in kinds.values():
            raise UsageError(
                "GeoJSON holds only longitudes and latitudes, and this release is planar. Export "
                "it to a .parquet or .csv file. If x and y are degrees, release them with "
                "--coordinates lonlat."
            )
        super().check(kinds, replace, kept)

    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        about = about_json(cursor, release)
        features = statement("export/geojson_features", cells=main_table(cursor, release).query)
        with draft.open("wb") as file:
            file.write(f'{{"type": "FeatureCollection", "about": {about}, "features": [\n'.encode())
            append_lines(cursor, features, file, skip_bytes=1)  # the first has no comma before it
            file.write(b"]}\n")
