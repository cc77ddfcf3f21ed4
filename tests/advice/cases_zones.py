"""Refusals about larger zones, populations, rows that name their region, and quarter hours."""

import json

from tests.advice.case import FILES, Case, swap, write

ROWS = "release counts trips.csv --epsilon 1 --protect row"
POLYGONS = "--regions zones.geojson --key zone"
PLACED = f"{ROWS} {POLYGONS}"
UNNAMED = "release counts named.csv --epsilon 1 --protect row"
NAMED = f"{UNNAMED} {POLYGONS} --region-column start"
NAMED_ROWS = {"named.csv": "start,end,code,fare,lon,lat\nw,e,1,2,13.2,52.5\ne,e,2,3,13.7,52.5\n"}
HEXAGONS = "--h3 4 --bounds=13,52,14,53"


def zones(**properties):
    """The common polygons, with a value of each property for the west and for the east."""
    collection = json.loads(FILES["zones.geojson"])
    for place, feature in enumerate(collection["features"]):
        feature["properties"] |= {name: values[place] for name, values in properties.items()}
    return json.dumps(collection)


def with_zones(**properties):
    return {"zones.geojson": zones(**properties)}


def mended(**properties):
    return write("zones.geojson", zones(**properties)), "..."


CASES = [
    Case(f"{ROWS} --within zone", "--within needs polygons", f"... {POLYGONS}"),
    Case(
        f"{ROWS} {HEXAGONS} --within zone",
        "in place of --h3 and --bounds",
        swap(HEXAGONS, POLYGONS),
    ),
    Case(
        f"{PLACED} {' '.join(f'--within {name}' for name in 'abcdefg')}",
        "at most 6 times",
        swap("--within g"),
        files=with_zones(**dict.fromkeys("abcdefg", "xy")),
    ),
    Case(
        f"{PLACED} --within region",
        "so --within cannot add it",
        (write("zones.geojson", zones(county="nn")), swap("--within region", "--within county")),
        files=with_zones(region="nn"),
    ),
    Case(
        f"{PLACED} --within town",
        "lies in both 'x' and 'y'",
        mended(zone="ww", town="xx"),
        swap("--key zone", "--key part"),
        files=with_zones(zone="ww", town="xy", part="12"),
    ),
    Case(
        f"{PLACED} --within town",
        "has a value for 'town'",
        swap("town", "county"),
        files=with_zones(town=[None, " "], county="nn"),
    ),
    Case(
        f"{PLACED} --population people",
        "cannot read as a number of people",
        mended(people=["1234", 5]),
        mended(people=["", 5]),
        files=with_zones(people=["1.234", 5]),
    ),
    Case(
        f"{PLACED} --population people",
        "each one's or the whole's",
        mended(zone="ww", people=[5, None]),
        files=with_zones(zone="ww", people=[5, 5]),
    ),
    Case(
        f"{ROWS} --like trips_dp --name again --within zone",
        "did not keep 'zone'",
        f"... {POLYGONS}",
        given=[PLACED],
    ),
    Case(
        f"{UNNAMED} {POLYGONS} --to-region-column end",
        "needs the origin too",
        "... --region-column start",
        files=NAMED_ROWS,
    ),
    Case(
        f"{NAMED} --x lon --y lat",
        "rows need no coordinates",
        NAMED,
        f"{NAMED} --to-region-column end",
        files=NAMED_ROWS,
    ),
    Case(
        f"{NAMED} --to-region-column START",
        "the person or the origin already",
        swap("START", "end"),
        files=NAMED_ROWS,
    ),
    Case(
        f"{NAMED} --sum START",
        "--sum and --region-column both name",
        swap("START", "fare"),
        files=NAMED_ROWS,
    ),
    Case(
        NAMED.replace("start", "code"),
        "is the key of a polygon, such as 'w'",
        swap("code", "start"),
        swap("--key zone", "--key number"),
        files=NAMED_ROWS | with_zones(number=[1, 2]),
    ),
    Case(
        "release counts t.csv --epsilon 1 --protect row --time seen --time-format '%Y-%m-%d %Hh' "
        "--every 15min --period 2024-01-01,2024-01-02",
        "have no minute",
        swap("15min", "hour"),
        files={"t.csv": "seen,kind\n2024-01-01 08h,bus\n"},
    ),
]
