"""Refusals about epsilon, the ledger and `--like`."""

from tests.advice.case import COUNTS, FILES, GRAPH, Case, sql, swap

JANUARY = f"{COUNTS} --time started --period 2024-01-01,2024-02-01"
FEBRUARY = f"{COUNTS} --time started --period 2024-02-01,2024-03-01 --name february"
MONTHLY = "budget --limit 1 --per month --time started"
RAISED = MONTHLY.replace("limit 1", "limit 2")
NO_CHARGES = sql("DELETE FROM dpsql_ledger.charges")
NO_OPTIONS = sql("UPDATE trips_dp.about SET parameters = '{}'")

CASES = [
    Case(f"{COUNTS} --epsilon 0", "1 is a common choice", COUNTS),
    Case(f"{COUNTS} --epsilon 1.{'0' * 100}", "at most 100 characters", COUNTS),
    Case("budget --per month --time started", "go with --limit E", MONTHLY, given=[MONTHLY]),
    Case("budget --limit 1 --per month", "go together", "... --time started"),
    Case(MONTHLY.replace("month", "moon"), "--per takes year", MONTHLY),
    Case(
        COUNTS,
        "Ask for less with --epsilon, or raise the limit with `dpsql budget --limit E`.",
        "... --epsilon 0.5",
        ("budget --limit 1", "..."),
        given=["budget --limit 0.5"],
    ),
    Case(
        FEBRUARY,
        "Add --per month --time started",
        (MONTHLY, "..."),
        given=["budget --limit 1", JANUARY],
    ),
    Case(
        GRAPH,
        "Raise the limit with `dpsql budget --limit E --per month --time started`. This release "
        "counts against every month.",
        (RAISED, "..."),
        given=[MONTHLY, JANUARY, FEBRUARY],
    ),
    Case(
        f"{COUNTS} --name february",
        "Only one for a --period of --time started spares the others",
        FEBRUARY,
        given=[MONTHLY, JANUARY],
    ),
    Case(
        "budget",
        "The ledger has no charge for trips_dp",
        ("drop trips_dp", "budget --limit 1", COUNTS),
        given=[COUNTS, NO_CHARGES],
        implied=["--limit"],
    ),
    Case(
        "budget --db handout.duckdb",
        "give the working database as --db",
        "budget --db dpsql.duckdb",
        given=[COUNTS, "export trips_dp --to handout.duckdb"],
    ),
    Case(
        "evaluate trips_dp --db handout.duckdb",
        "made in another database",
        swap("handout", "dpsql"),
        given=[COUNTS, "export trips_dp --to handout.duckdb"],
    ),
    Case(
        "release graph trips.csv --epsilon 1 --like trips_dp --name again",
        "--like names a counts release",
        swap("graph", "counts"),
        given=[COUNTS],
    ),
    Case(
        "release counts trips.csv --epsilon 1 --like trips_dp --name again",
        "does not hold its options",
        f"{COUNTS} --name again",
        given=[COUNTS, NO_OPTIONS],
    ),
    Case(
        "release counts february.csv --epsilon 1 --like trips_dp",
        "To keep the same one, give --period 2024-01-01,2024-02-01.",
        "... --period 2024-02-01,2024-03-01",
        "... --period 2024-01-01,2024-02-01",
        files={"february.csv": FILES["trips.csv"].replace("2024-01", "2024-02")},
        given=[JANUARY],
    ),
]

ELSEWHERE = {
    # It follows a failure of the disk, after the charge.
    "may stay charged": "tests/advice/test_after_the_charge.py::"
    "test_budget_and_list_tell_what_a_failing_disk_left",
}
