"""A point release's cells as GeoJSON polygons, with `about` as a member of the collection."""

from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.statements import statement
from dpsql.errors import UsageError
from dpsql.export.contents import Outline, about_json, main_table
from dpsql.export.single_file import SingleFile, append_lines
from dpsql.releases.release import Release


class GeoJson(SingleFile):
    def check(self, outlines: list[Outline], replace: bool, kept: list[Path]) -> None:
        if outlines[0].parameters["coordinates"] == "planar":
            raise UsageError(
                "GeoJSON holds only longitudes and latitudes, and this release is planar. Export "
                "it to a .parquet or .csv file. If x and y are degrees, release them with "
                "--coordinates lonlat."
            )
        super().check(outlines, replace, kept)

    def fill(self, cursor: Connection, release: Release, draft: Path) -> None:
        about = about_json(cursor, release)
        features = statement("points/geojson_features", cells=main_table(cursor, release).query)
        with draft.open("wb") as file:
            file.write(f'{{"type": "FeatureCollection", "about": {about}, "features": [\n'.encode())
            append_lines(cursor, features, file, skip_bytes=1)  # the first has no comma before it
            file.write(b"]}\n")
