"""The `dpsql` command."""

import io
import sys
from typing import Any

import duckdb
import typer
from typer.core import TyperGroup

from dpsql.arguments import check_text
from dpsql.cli import inspect, release, transfer
from dpsql.cli.output import showing_progress
from dpsql.errors import DpsqlError, UsageError, cause_of
from dpsql.interrupts import interruptible
from dpsql.version import __version__


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> None:
        try:
            with interruptible():
                super().invoke(context)
                print(end="", flush=True)  # here, Typer ends quietly if the reader has left
        except KeyboardInterrupt as interrupt:  # Typer would end without a word
            raise DpsqlError(f"Interrupted. {interrupt}".rstrip()) from None


app = typer.Typer(
    cls=_Commands,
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has ² or ε
    try:
        for argument in sys.argv[1:] if arguments is None else arguments:
            check_text("An argument", argument)
        with showing_progress():
            app(arguments, prog_name="dpsql")
    except (DpsqlError, duckdb.Error, OSError, MemoryError) as error:
        print(f"Error: {cause_of(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
