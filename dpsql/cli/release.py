"""The commands that spend budget: one for each kind, with a flag for each of its options."""

from dataclasses import Field, fields
from typing import Any

import click
from click.core import ParameterSource

from dpsql.cli.options import db_option, existing, exists
from dpsql.database import connect
from dpsql.publish.options import Question
from dpsql.releases.kinds import KINDS, part_of


class _Kinds(click.Group):
    """A group that builds a kind's command only when it is asked for."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(KINDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return _command(name) if name in KINDS else None


class _Grouped(click.Command):
    """A command whose help lists its options under the questions that they answer."""

    def __init__(self, name: str, questions: dict[str, Question], **settings: Any) -> None:
        super().__init__(name, **settings)
        self._questions = questions

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[Question, list[tuple[str, str]]] = {question: [] for question in Question}
        for param in self.get_params(context):
            if isinstance(param, click.Option) and (record := param.get_help_record(context)):
                groups[self._questions.get(str(param.name), Question.RELEASE)].append(record)
        for question, records in groups.items():
            if records:
                formatter.write_paragraph()
                formatter.write_text(question.value)
                with formatter.indentation():
                    formatter.write_dl(records)


release = _Kinds("release", help="Spend epsilon on a private release.")


def _command(kind: str) -> click.Command:
    def run(source: str, epsilon: str, db: str, **flags: Any) -> None:
        # Only the flags that were typed are passed on, so that `--like` can supply the others.
        origin = click.get_current_context().get_parameter_source
        given = {
            key: value for key, value in flags.items() if origin(key) != ParameterSource.DEFAULT
        }
        dry_run = flags["dry_run"]  # A dry run leaves no database file behind.
        with existing(db if exists(db) else ":memory:") if dry_run else connect(db) as database:
            print(database.release(kind, source, epsilon, **given))

    record = part_of(kind, "Options")
    questions = {field.name: record.question_of(field) for field in fields(record)}
    questions["epsilon"] = Question.PRIVACY
    spend = "The budget to spend. Smaller is more private."
    argument, argument_help = record.source_help
    params = [
        click.Argument(["source"], metavar=argument.upper()),
        click.Option(["--epsilon"], metavar="E", required=True, help=spend),
        *map(_flag, fields(record)),
    ]
    help = f"{record.__doc__}\n\n{argument_help}"
    return db_option(_Grouped(kind, questions, callback=run, params=params, help=help))


def _flag(field: "Field[Any]") -> click.Option:
    ours = ("stored", "question")
    settings = {key: value for key, value in field.metadata.items() if key not in ours}
    flag = settings.pop("flag", f"--{field.name.replace('_', '-')}")
    return click.Option([flag, field.name], is_flag=field.default is False or None, **settings)
