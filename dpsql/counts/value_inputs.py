"""Finding the columns of values and of counts, and refusing those that have another job."""

from dpsql.counts.options import Options
from dpsql.errors import UsageError
from dpsql.privacy.units import CountedEvent
from dpsql.sources.columns import find_column
from dpsql.sources.inputs import Input, Inputs, Role
from dpsql.sources.source import Source


def value_inputs(source: Source, options: Options, others: Inputs) -> dict[str, Input]:
    """Return the inputs `value_0` and on, and `count_column`. The release also reads `others`."""
    columns, inputs = list(source.types), dict[str, Input]()
    # A coordinate or a time has a useful mean within its zone or period, so it may be a value.
    jobs = {Role.PERSON: "--person", Role.KEY: "--by"}
    taken = {each.column: jobs[each.role] for each in others.values() if each.role in jobs}
    for flag, name in options.region_columns.items():
        taken[find_column(columns, name, flag)] = flag
    for index, asked in enumerate(options.asked):
        value = Input(find_column(columns, asked.column, asked.flag), Role.VALUE)
        if value in inputs.values():
            raise UsageError(f"{value.column!r} is spelled in two ways. Spell it the same in each.")
        if value.column in taken:
            raise UsageError(
                f"{asked.flag} and {taken[value.column]} both name {value.column!r}. A person's id "
                f"or a key is not an amount. Give {asked.flag} another column."
            )
        inputs[f"value_{index}"] = value
    if options.count_column is not None:
        column = find_column(columns, options.count_column, "--count-column")
        _check_only_counts(source, options, column, [*others.values(), *inputs.values()])
        inputs["count_column"] = Input(column, Role.COUNT)
    return inputs


def _check_only_counts(source: Source, options: Options, column: str, others: list[Input]) -> None:
    """One event changes its row's count. Whatever else followed from that would move them all."""
    if any(each.column == column for each in others):
        raise UsageError(
            f"--count-column names {column!r}, so no other option may. The release's count is "
            "already that column's sum. Leave it out of one of them."
        )
    if not isinstance(options.unit, CountedEvent) or options.trust_view:
        return
    if not source.only_passes_on(column, [each.column for each in others]):
        raise UsageError(
            f"With --count-column, one event could change a whole row of {source.name}, since "
            f"its SQL may read {column!r}. Release a plain table. If that SQL passes the count "
            "on unchanged and uses it for nothing else, give --trust-view."
        )
