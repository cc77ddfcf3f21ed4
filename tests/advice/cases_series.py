"""Appends to a series, and a person's day as the unit."""

from tests.advice.case import COUNTS, Case, sql, swap, write

JANUARY, FEBRUARY = "--period 2024-01-01,2024-02-01", "--period 2024-02-01,2024-03-01"
MONTHLY = f"{COUNTS} --time started --every month --name portal"
FIRST, SECOND = f"{MONTHLY} --append {JANUARY}", f"{MONTHLY} --append {FEBRUARY}"
RENAMED = swap("portal", "other")

CASES = [
    Case(FIRST.replace(" --name portal", ""), "needs the series' --name", "... --name portal"),
    Case(
        FIRST.replace("--every month", ""),
        "needs --time COL and a calendar unit",
        "... --every month",
    ),
    Case(
        f"{FIRST.replace('=bus,tram', '')} --delta 1e-7",
        "so they must be public",
        swap("--by kind", "--by kind=bus,tram"),
        (write("kinds.csv", "kind\nbus\n"), swap("--by kind", "--by kind=@kinds.csv")),
    ),
    Case(FIRST, "starts at 2024-02-01 or later", SECOND, given=[FIRST]),
    Case(
        SECOND,
        "is no table of counts by calendar period",
        RENAMED,
        given=[f"{COUNTS} --name portal"],
    ),
    Case(
        f"{SECOND} --confidence 0.8",
        "Leave out --confidence",
        swap(" --confidence 0.8"),
        RENAMED,
        given=[FIRST],
    ),
    Case(
        SECOND.replace("bus,tram", "bus"),
        "other values of kind",
        swap("--by kind=bus"),
        RENAMED,
        given=[FIRST],
    ),
    Case(
        f"{MONTHLY} --append --period 2025-01-01,2025-02-01",
        "has rows, but none from",
        FIRST,
        (sql("CREATE TABLE none AS FROM trips LIMIT 0"), swap("trips.csv", "none")),
    ),
    Case(
        f"{COUNTS} --per day",
        "so it needs --person COL as the unit",
        swap("--protect row", "--person rider --time started"),
    ),
    Case(
        f"{COUNTS.replace('--protect row', '--person rider')} --time started --per fortnight",
        "--per takes year",
        swap("fortnight", "week"),
    ),
]
