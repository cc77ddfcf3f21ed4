"""The `dpsql` command."""

import sys

import duckdb
import typer

from dpsql.cli import inspect, release, transfer
from dpsql.cli.output import showing_progress
from dpsql.errors import DpsqlError, UsageError
from dpsql.version import __version__

app = typer.Typer(
    name="dpsql",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # it would print local variables, which may hold raw data
)
app.add_typer(release.app, name="release")
app.add_typer(transfer.app)
app.add_typer(inspect.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"dpsql {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    """Release differentially private graphs and maps from DuckDB tables."""


def main(arguments: list[str] | None = None) -> None:
    try:
        with showing_progress():
            app(arguments, prog_name="dpsql")
    except (DpsqlError, duckdb.Error, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
