"""A walk through views, macros and CTEs. Whatever is not known to be row-wise casts doubt."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from dpsql.db.catalog import ASKING, Connection
from dpsql.db.statements import folded, identifier, statement
from dpsql.errors import DpsqlError
from dpsql.sources.load.origins import Origin
from dpsql.sources.views import readers
from dpsql.sources.views.readers import files_named
from dpsql.sources.views.trees import (
    Node,
    arguments,
    children,
    descendants,
    evaluate,
    named_by,
    names_in,
    parse,
    texts,
)

Key = tuple[str, str, str]


_ROW_WISE = re.compile(
    "BETWEEN|CASE|CAST|COLLATE|COLUMN_REF|COMPARISON|CONJUNCTION|CONSTANT|FUNCTION|LAMBDA|OPERATOR"
    "|POSITIONAL_REFERENCE|STAR|TYPE|SELECT_NODE|ORDER_MODIFIER"
    "|BASE_TABLE|EMPTY|EXPRESSION_LIST|SUBQUERY_IN_FROM|TABLE_FUNCTION"
)
_WORDS = {
    "JOIN": "a join",
    "SUBQUERY": "a subquery in an expression",
    "WINDOW": "a window function",
    "SET_OPERATION_NODE": "UNION, INTERSECT or EXCEPT",
    "LIMIT_MODIFIER": "LIMIT or OFFSET",
    "PIVOT": "PIVOT or UNPIVOT",
}
_CLAUSES = {"group_sets": "GROUP BY", "having": "HAVING", "qualify": "QUALIFY", "sample": "SAMPLE"}
_POSITIONS = {"rowid", "file_row_number", "file_index"}
_IN_MEMORY = re.compile(r"(python_)?(arrow|pandas|numpy|polars)_scan\w*")
_BARE_SCAN = re.compile(rf"CREATE .* AS SELECT \* FROM {_IN_MEMORY.pattern}\(\)( AS \w+)?;")
# DuckDB 1.5 lets these carry a value or a time zone over from one row to the next.
_SPILLS_IN_1_5 = re.compile(r"(?i:\btry\(|timestamptz|timestamp with time zone|parse_filename)|%Z")
# The first two multiply rows even if a macro has the name. The third binds any query.
_NEVER_SCALAR = ("unnest", "unlist", "json_serialize_plan")
_GENERATORS = ("range", "generate_series")


class Relation(NamedTuple):
    database: str
    schema: str
    name: str
    on_path: bool
    is_view: bool
    comment: str | None
    sql: str | None
    is_typed: bool  # by `load`, from its rows
    names_vary: bool
    is_nested: bool  # Its schema is within another, so its three names may not tell it apart.


@dataclass(frozen=True)
class Scope:
    home: Relation  # names are looked up from here
    macros: tuple[tuple[str, bool], ...] = ()  # by name, and whether they give rows
    ctes: dict[str, tuple[Node, "Scope"]] = field(default_factory=dict)


class Walk:
    """It goes on after a doubt, since the tables and files must be complete."""

    def __init__(
        self, connection: Connection, start: str | None = None, public: frozenset[Key] | None = None
    ) -> None:
        """`public` tables are passed over. If they are given, the caller judges the joins."""
        self.public, self._may_join, self.has_joins = (
            public or frozenset(),
            public is not None,
            False,
        )
        self.start: Key | None = None
        self.connection = connection
        self._seen: set[Relation] = set()
        self.tables: set[Key] = set()
        self.origins: dict[Key, Origin] = {}
        self.in_memory: dict[Key, str] = {}  # Each Python object has the function that scans it.
        self.files: set[Path] = set()
        self.readings: list[readers.Reading] = []
        # These matter only over loaded tables, whose types or columns one row can change.
        self.type_uses: list[str] = []
        self.renamings: list[str] = []  # These reach a column by something other than its name.
        self.has_star_over_join = False
        self.parameters: set[str] = set()  # These are those of table macros.
        self.row_names: set[str] = set()  # Each stands for a whole row, unless it is a column.
        self.references: set[str] = set()  # These leave out the parameters of scalar macros.
        self.joined_on: set[str] = set()  # These names are in a join's USING.
        self.expressions: list[Node] = []
        self.doubts: list[str] = []
        self.uses_session = False  # another cursor would read it otherwise, or not at all
        self.reads_parquet = False  # in a view of the user's own
        self.definitions: list[str] = []  # of views, generated columns and macros
        self.queries: list[tuple[Relation, Node]] = []  # Each view's definition is here, parsed.
        self.relations = [Relation(*row) for row in self._ask(statement("views/relations"))]
        for relation in self.relations:
            if identifier(*relation[:3]) == start:
                self.start = relation[:3]
                self.read(relation)
        if start and not self._seen:
            self.doubts.append(f"{start} is not in this connection's catalog")

    def read(self, relation: Relation) -> None:
        if relation in self._seen:
            return
        self._seen.add(relation)
        if relation[:3] in self.public:
            # Its generated columns are computed after a join, and so for private rows.
            if relation.sql and not relation.is_view:
                self._sql(relation.sql, Scope(relation))
            return
        on_own_path = relation.on_path and relation.schema != "main"
        self.uses_session |= relation.database == "temp" or on_own_path
        marked = Origin(None, True, names_vary=relation.names_vary) if relation.is_typed else None
        origin = Origin.from_comment(relation.comment) or marked
        if origin or not relation.is_view:
            self.tables.add(relation[:3])
        if origin:
            self.files |= {Path(origin.path), *files_named(origin.path)} if origin.path else set()
            self.origins[relation[:3]] = origin
            if relation.is_view:  # all of one file, as if it had been loaded
                return
        if relation.sql:
            self._sql(relation.sql, Scope(relation))
        elif relation.is_view:
            self._without_sql(Scope(relation))

    def _sql(self, sql: str, scope: Scope) -> None:
        if not _BARE_SCAN.fullmatch(sql):
            self.definitions.append(sql)
        if duckdb.__version__ < "2" and (found := _SPILLS_IN_1_5.search(sql)):
            self._doubt(scope, f"{found[0].rstrip('(')}, which is row-wise only from DuckDB 2 on")
        if re.match(r'CREATE (?:"[^"]*"|[^"(])*?VIEW (?:"[^"]*"|[^"( ])+ ?\(', sql):
            self.renamings.append("a list of column names")
        with suppress(RecursionError):
            if tree := parse(self.connection, sql):
                if not scope.macros:
                    self.queries.append((scope.home, tree))
                elif not scope.macros[-1][1]:  # A macro's value is an operand of whatever calls it.
                    self.expressions.append(
                        {"class": "MACRO", "type": "", "is": tree["select_list"]}
                    )
                return self._visit(tree, scope)
        return self._doubt(scope, "SQL that cannot be examined")

    def _visit(self, node: Node, scope: Scope) -> None:
        for cte in node.get("cte_map", {}).get("map", ()):  # each is visited where it is used
            scope = replace(scope, ctes={**scope.ctes, folded(cte["key"]): (cte["value"], scope)})
            self._note_names(cte["value"])
        for construct in _constructs(node):
            if construct == _WORDS["JOIN"] and self._may_join:
                self.has_joins = True
            else:
                self._doubt(scope, construct)
        kind = node.get("type")
        self._note_names(node)
        if "class" in node:
            self.expressions.append(node)
        if all(gives_rows for _, gives_rows in scope.macros):
            self.references |= named_by(node)
        if kind == "BASE_TABLE":
            parts = (node[part] for part in ("catalog_name", "schema_name", "table_name"))
            self._name([part for part in parts if part], scope)
        elif kind == "TABLE_FUNCTION":
            self._table_function(node["function"], scope)
            node = node["function"]
            # A macro's argument may name a column in its body.
            self.expressions.append({"class": "MACRO", "type": "", "is": children(node)})
            self.row_names.add(node["function_name"].lower())
        elif kind == "FUNCTION":
            name = node["function_name"].lower()
            kinds = self._call(name, False, scope)
            if name in _NEVER_SCALAR or not kinds <= {"scalar", "macro", "reads types"}:
                self._doubt(scope, f"{name}()")
            if name.endswith("strptime") and _may_carry_an_offset(arguments(node)[-1][1]):
                why = "formats that are computed, or a list with %z (parse each format apart)"
                self._doubt(scope, f"{name}() with {why}")
            if "reads types" in kinds:
                self.type_uses.append(f"{name}()")
        elif kind == "EXPRESSION_LIST":
            self.tables.add(scope.home[:3])
        # FROM comes first, since the rest uses its names.
        for child in children({"from_table": None, **node, "cte_map": None}):
            self._visit(child, scope)

    def _note_names(self, node: Node) -> None:
        """Record what would mean something else if a table gained a column."""
        by_place = ("columns", "column_name_alias", "aliases", "rename_list")
        is_named_star = node.get("class") == "STAR" and node["alias"]
        if any(map(node.get, by_place)) or "index" in node or is_named_star:
            self.renamings.append("COLUMNS, RENAME, a position or a list of column names")
        if node.get("ref_type") == "NATURAL":
            self.renamings.append("a NATURAL join")
        self.joined_on.update(node.get("using_columns", ()))
        is_join = (node.get("from_table") or {}).get("type") == "JOIN"
        for each in node.get("select_list", ()):
            if is_join and any(part.get("class") == "STAR" for part in descendants(each)):
                self.has_star_over_join = True
        if "sample" in node and "alias" in node:
            self.row_names.add(
                (node["alias"] or node.get("table_name", "unnamed_subquery")).lower()
            )

    def _name(self, parts: list[str], scope: Scope) -> None:
        name = ".".join(parts)
        if len(parts) == 1 and folded(name) in scope.ctes:
            self._visit(*scope.ctes[folded(name)])
        elif found := _resolve(parts, scope.home, self.relations):
            for relation in found:
                self.read(relation)
                # A temporary view looks names up in the schema of the stored view that reads it.
                is_borrowed = relation.is_view and relation.database == "temp" != scope.home[0]
                if is_borrowed and relation[:3] not in self.in_memory:
                    self._doubt(scope, f"the temporary view {name} (make both temporary, or none)")
                if relation.is_nested:
                    self._doubt(scope, f"{name}, which may be in a nested schema")
        else:
            self._file_in_from(name, scope)

    def _file_in_from(self, name: str, scope: Scope) -> None:
        if name.lower().endswith(".parquet"):
            self.reads_parquet = True
            self._read_files("read_parquet", [name], {})
            return
        self.files |= files_named(name) if re.search(r"[./\\]", name) else set()
        is_text = re.search(r"\.(csv|tsv|json|jsonl|ndjson)(\.\w+)?$", name.lower())
        why = readers.GUESSES if is_text else "which is not a table or view of yours"
        self._doubt(scope, f"{name}, {why}")

    def _table_function(self, call: Node, scope: Scope) -> None:
        name, given = call["function_name"].lower(), arguments(call, gives_rows=True)
        if (kinds := self._call(name, True, scope)) - {"reads types"} <= {"table_macro"}:
            self.type_uses += [f"{name}()"] * ("reads types" in kinds)
            self.files.update(*(files_named(text) for text in texts(call) if text.strip("./*")))
            return
        if _IN_MEMORY.fullmatch(name):
            self.tables.add(scope.home[:3])
            self.in_memory[scope.home[:3]] = name
            return
        if name in _GENERATORS:
            return
        options = {option: self._value(value) for option, value in given if option}
        self.reads_parquet |= "parquet" in name and options.get("can_have_nan") is not True
        if construct := readers.reader_doubt(name, options):
            self._doubt(scope, construct)
        named = self._value(given[0][1]) if given else None
        named = named if isinstance(named, list) else [named]
        if not named or not all(isinstance(each, str) and each for each in named):
            self._doubt(scope, f"{name}() on files that are not named by constants")
            named = texts(call)
        if name in ("query", "query_table"):
            for text in named:
                self._sql(text if name == "query" else f"FROM {text}", scope)
        elif re.search("read|scan|parquet|csv", name):
            self._read_files(name, named, options)

    def _read_files(self, reader: str, names: list[str], options: dict[str, Any]) -> None:
        self.readings.append(readers.Reading(reader, names, options))
        self.files.update(*map(files_named, names))

    def _call(self, name: str, gives_rows: bool, scope: Scope) -> set[str]:
        """Visit any macros of this name, and give the kinds of function that have it."""
        kinds, macros, is_own = self.functions.get((name, gives_rows), (["unknown"], [], False))
        self.uses_session |= is_own
        if gives_rows and (name, True) in scope.macros:  # Its body could then see other CTEs.
            self._doubt(scope, f"{name}(), which has the name of the macro that calls it")
        if (name, gives_rows) not in scope.macros:
            inner = replace(scope, macros=(*scope.macros, (name, gives_rows)))
            for macro in macros:
                self._sql(macro["body"], inner)
                self.parameters.update(map(str.lower, macro["parameters"]) if gives_rows else ())
        return set(kinds)

    def _without_sql(self, scope: Scope) -> None:
        """DuckDB 1.5 keeps no SQL for a view made in Python. A plan shows if it only scans data."""
        query = f"FROM {identifier(*scope.home[:3])}"
        steps, names = ["?"], set()
        with suppress(duckdb.Error):
            plan = json.loads(self._ask(f"EXPLAIN (FORMAT json) {query}")[0][1])[0]
            steps = [step["name"].strip().lower() for step in descendants(plan) if "name" in step]
            names = {name.lower() for name in self.connection.get_table_names(query)}
        if all(map(_IN_MEMORY.fullmatch, steps)):
            self.tables.add(scope.home[:3])
            self.in_memory[scope.home[:3]] = steps[0]
            return
        self.reads_parquet |= any("parquet" in step for step in steps)
        self._doubt(scope, "a Python relation, whose SQL DuckDB 1.5 hides (use CREATE VIEW)")
        for relation in self.relations:
            if relation.name.lower() in names:
                self.read(relation)

    def _value(self, constant: Node) -> Any:
        """None for what names a column, a table or a macro, which the view may find elsewhere."""
        calls = (node.get("function_name", "").lower() for node in descendants(constant))
        if any(self.functions.get((name, False), ([], []))[1] for name in filter(None, calls)):
            return None
        if not any("column_names" in n or "subquery" in n for n in descendants(constant)):
            with suppress(duckdb.Error):
                return evaluate(self.connection, constant)
        return None

    def _doubt(self, scope: Scope, construct: str) -> None:
        what = "the view" if scope.home.is_view else "a generated column of"
        through = f", through the macro {scope.macros[0][0]}" if scope.macros else ""
        self.doubts.append(f"{what} {scope.home.name} uses {construct}{through}")

    @cached_property
    def functions(self) -> dict[tuple[str, bool], tuple[list[str], list[Node], bool]]:
        return {row[:2]: row[2:] for row in self._ask(statement("views/functions"))}

    def _ask(self, query: str) -> list[Any]:
        return self.connection.execute(query).fetchall()


def _constructs(node: Node) -> list[str]:
    """What this node itself does that is not row-wise."""
    kinds = [modifier["type"] for modifier in node.get("modifiers", ())]
    if "class" in node:  # an expression
        kinds.append(node["class"])
    elif "modifiers" in node or "sample" in node:  # a query, or something in FROM
        kinds.append(node["type"].replace("SUBQUERY", "SUBQUERY_IN_FROM"))
    found = [
        _WORDS.get(kind, re.sub("_NODE|_MODIFIER", "", kind).replace("_", " "))
        for kind in kinds
        if not _ROW_WISE.fullmatch(kind)
    ]
    found += [words for clause, words in _CLAUSES.items() if node.get(clause)]
    found += ["GROUP BY"] * (node.get("aggregate_handling") == "FORCE_AGGREGATES")
    found += ["WITH ORDINALITY"] * (node.get("with_ordinality") == "WITH_ORDINALITY")
    names = [*names_in(node), *node.get("using_columns", ())]
    return found + [name for name in names if name.lower() in _POSITIONS]


def _may_carry_an_offset(formats: Node) -> bool:
    """Given a list of formats, DuckDB applies one row's offset to later rows that have none."""
    if formats.get("function_name") != "list_value":
        return formats["class"] != "CONSTANT"
    is_computed = any(each["class"] != "CONSTANT" for _, each in arguments(formats))
    return is_computed or "%z" in "".join(texts(formats)).lower()


def _resolve(parts: list[str], home: Relation, known: list[Relation]) -> list[Relation]:
    """What a name in `home` means. Where the order of the search path decides, all it may mean."""
    *prefix, name = map(folded, parts)
    ranked: dict[int, list[Relation]] = {}
    for other in (other for other in known if folded(other.name) == name):
        database, schema = folded(other.database), folded(other.schema)
        at_home = other.database == home.database and (bool(prefix) or other.schema == home.schema)
        is_near = other.on_path or other[:2] in (home[:2], (home.database, "main"))
        is_default = is_near or schema == "main"
        if prefix in [[database, schema], [schema], *[[database]] * is_default, *[[]] * is_near]:
            ranked.setdefault(0 if database == "temp" else 1 if at_home else 2, []).append(other)
    return ranked[min(ranked)] if ranked else []


def check_built_in_names(connection: Connection) -> None:
    """A macro would replace a built-in function in dpsql's SQL too, and where DuckDB implies it."""
    for macro, gives_rows in connection.execute(statement("views/replacing_macros")).fetchall():
        raise DpsqlError(
            f"The macro {macro[-1]} replaces a built-in function that dpsql may rely on. Create it "
            f"under another name, and run: DROP MACRO {'TABLE ' if gives_rows else ''}"
            + identifier(*macro)
        )


def files_in_views(connection: Connection) -> set[Path]:
    with ASKING:
        check_built_in_names(connection)
        walk = Walk(connection)
        for relation in walk.relations:
            if relation.is_view:
                walk.read(relation)
    return walk.files
