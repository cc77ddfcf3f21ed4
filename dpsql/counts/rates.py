"""Rates per 1,000 of a public population. They are post-processing of a table's own figures."""

from collections.abc import Sequence

from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement

RATES = {"rate": "count", "rate_low": "low", "rate_high": "high"}  # Each is made from that figure.


def set_rates(cursor: Connection, table: str, regions: str, within: Sequence[str] = ()) -> None:
    """Fill in the rates of a table like `counts` or `totals`, from its counts and margins.

    `table` and `regions` are quoted names. `within` names the table's columns of larger zones.
    """
    rates = ", ".join(f"{name} = {value}" for name, value in _rates(regions, within).items())
    cursor.execute(f"UPDATE {table} AS figures SET {rates}")


def with_rates(query: str, regions: str, within: Sequence[str] = ()) -> str:
    """Return a query for the same rows in the same order, with their rates made anew."""
    rates = ", ".join(f"{value} AS {name}" for name, value in _rates(regions, within).items())
    return statement("counts/with_rates", rows=query, rates=rates)


def _rates(regions: str, within: Sequence[str]) -> dict[str, str]:
    """Divide by the population of a row's region, or of its larger zone, or else of all regions."""
    summed = f"SELECT sum(zones.population ORDER BY zones.population) FROM {regions} AS zones"
    cases = " ".join(
        f"WHEN figures.{zone} IS NOT NULL THEN ({summed} WHERE zones.{zone} = figures.{zone})"
        for zone in map(identifier, ["region", *within])
    )
    population = f"nullif(CASE {cases} ELSE ({summed}) END, 0)"
    return {rate: f"figures.{figure} * 1000.0 / {population}" for rate, figure in RATES.items()}
