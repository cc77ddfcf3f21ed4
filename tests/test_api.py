"""The Python API as a user's editor, `help()` and type checker see it."""

import doctest
import inspect
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, fields
from pathlib import Path

import pytest

import dpsql
from dpsql import samples
from dpsql.publish.options import option
from dpsql.releases.kinds import KINDS, part_of
from dpsql.releases.records import SpendingRow
from dpsql.runtime.arguments import Location, annotation_text
from tests.test_docs import PAGES, ROOT, steps
from tests.toy.options import Options as ToyOptions

PUBLIC = [getattr(dpsql, name) for name in dpsql.__all__ if name != "__version__"]
EXAMPLES = [
    found
    for each in [*PUBLIC, samples]
    for found in doctest.DocTestFinder().find(each)
    if found.examples
]
# Each line that ends in a comment must get that error from mypy, and no other line may get any.
USAGE = """
from datetime import date
from pathlib import Path
from typing import assert_type

import dpsql

db = dpsql.connect(Path("city.duckdb"))
db.release_counts("t", 1, by={"kind": ["bus", 2]}, period=(date(2024, 1, 1), "2025-01-01"))
db.release_counts("t", 1, persn="rider")  # call-overload
db.release_graph("t", 1, person="rider")  # call-overload
db.release_points("t", 1, max_points="4", dry_run=True)  # call-overload
db.export("t_dp", to="t.csv", rounded=True)  # call-arg
db.show("t_dp").about["epsilom"]  # typeddict-item
dpsql.conect()  # attr-defined
assert_type(db.show("t_dp").warnings[0].kind, dpsql.WarningKind)
assert_type(db.load("t.csv"), dpsql.Loaded)
assert_type(db.budget()["spent"], float)
""" + "".join(
    f"""
assert_type(db.release_{kind}("t", "1/3"), dpsql.Release)
assert_type(db.release_{kind}("t", 1, dry_run=False), dpsql.Release)
assert_type(db.release_{kind}("t", 1, dry_run=True), dpsql.DryRun)
assert_type(db.release_{kind}("t", 1, dry_run=bool(input())), dpsql.Release | dpsql.DryRun)
"""
    for kind in KINDS
)
# The user has no stubs for these libraries, and reading their sources would only take time.
MYPY_SETTINGS = """
[mypy]
[mypy-networkx.*,pyarrow.*]
ignore_missing_imports = True
[mypy-h3.*,jinja2.*,numba.*,psycopg.*,pyproj.*,pyspark.*,sqlalchemy.*,sqlglot.*]
follow_imports = skip
"""


@pytest.mark.parametrize("kind", KINDS)
def test_the_keywords_agree_with_the_options(kind):
    """An option is typed `Any` if it is parsed, and its keyword then says what may be passed."""
    hints = getattr(dpsql, f"{kind.title()}Options").__annotations__
    keywords = {name: hint.__forward_arg__ for name, hint in hints.items()} | {"dry_run": "bool"}
    options = fields(part_of(kind, "Options"))
    assert keywords.keys() == {each.name for each in options}, "See dpsql/publish/keywords.py."
    method = getattr(dpsql.Database, f"release_{kind}")
    for each in options:
        shown = inspect.signature(method).parameters[each.name]
        assert (shown.default, shown.annotation) == (each.default, keywords[each.name])
        own = annotation_text(each.type).replace(str(Location), "Location")
        assert own in (shown.annotation, "Any") and "Any" not in shown.annotation
        assert shown.annotation.endswith("| None") == (each.default is None)
        assert f"{each.name}: {each.metadata['help']}" in method.__doc__


@pytest.mark.parametrize("wrong", [{"flag": "false"}, {"text": 1}, {"path": 1}])
def test_an_option_is_checked_even_if_its_annotation_is_evaluated(wrong):
    @dataclass(frozen=True, kw_only=True)
    class Options(ToyOptions):
        flag: bool = option("A flag.", default=False)
        text: str = option("A text.", default="")
        path: Location | None = option("A path.")

    Options()
    with pytest.raises(dpsql.UsageError, match=next(iter(wrong))):
        Options(**wrong)


def test_mypy_in_a_users_project_accepts_the_docs_and_rejects_mistakes(tmp_path):
    blocks = [text for page in PAGES for language, text in steps(page) if language == "python"]
    for found in EXAMPLES:
        source = "".join(example.source for example in found.examples)
        blocks.append(f"import dpsql\ndb = dpsql.connect()\n{source}")
    for number, text in enumerate(blocks):
        (tmp_path / f"example_{number}.py").write_text(text)
    (tmp_path / "usage.py").write_text(USAGE)
    (tmp_path / "mypy.ini").write_text(MYPY_SETTINGS)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={os.devnull}", "."],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},  # mypy reads a package there only with py.typed
        capture_output=True,
        text=True,
    )
    expected = [
        ("usage.py", str(number), line.partition("# ")[2])
        for number, line in enumerate(USAGE.splitlines(), 1)
        if "# " in line
    ]
    errors = re.findall(r"^(\S+):(\d+): error: .*\[(\S+)\]$", done.stdout, re.M)
    assert list(dict.fromkeys(errors)) == expected, done.stdout + done.stderr


def test_every_parameter_is_documented_and_has_an_example():
    methods = inspect.getmembers(dpsql.Database, inspect.isfunction)
    functions = [each for name, each in methods if not name.startswith("_") and name != "close"]
    for function in [*functions, *filter(inspect.isfunction, PUBLIC), dpsql.Release.table]:
        names = [name for name in inspect.signature(function).parameters if name != "self"]
        assert [name for name in names if f"{name}: " not in function.__doc__] == [], function
        assert ">>> " in function.__doc__, function


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    dpsql.demo(folder)
    return folder


@pytest.fixture
def demo(demo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo_folder, "samples")
    with dpsql.connect(Path("samples/demo.duckdb")) as database:
        yield database


@pytest.mark.parametrize("found", EXAMPLES, ids=lambda found: found.name)
def test_a_docstrings_example_runs(found, demo):
    found.globs = {"dpsql": dpsql, "db": demo}
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(found).failed


def test_results_have_the_keys_that_their_types_promise(demo):
    release = demo.show("trips_dp")
    for result, promised in (
        (release.about, dpsql.About),
        (release.spending[0], SpendingRow),
        (demo.budget(), dpsql.Budget),
        (demo.evaluate("trips_by_month"), dpsql.Evaluation),
    ):
        assert result.keys() == promised.__annotations__.keys()


def test_importing_the_package_and_listing_releases_load_no_heavy_library():
    program = """import sys, dpsql
assert "duckdb" not in sys.modules
dpsql.connect(":memory:").list()
assert not {"numba", "numpy", "pyarrow", "sqlalchemy"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
