"""The docs' `sh` and `python` blocks run, page by page, and so do the examples."""

import re
import runpy
import shutil
import tempfile
from pathlib import Path

import pytest

import dpsql
from docs.commands import reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def steps(page):
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            yield language, text
        elif language == "sh":
            lines = text.replace("\\\n", "").splitlines()
            yield from (
                ("sh", line.partition(" #")[0]) for line in lines if line.startswith("dpsql ")
            )


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    dpsql.demo(folder)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda p: p.name)
def test_a_pages_commands_run(page, cli, samples):
    if "--epsilon" in page.read_text():  # it makes releases of its own
        shutil.copytree(samples, "samples", ignore=shutil.ignore_patterns("*.duckdb"))
    else:
        assert cli("demo samples --db dpsql.duckdb").status == 0
    for name in ("friends.txt", "trips.csv"):
        Path(name).symlink_to(f"samples/{name}")
    for language, text in steps(page):
        if language == "python":
            exec(text, {})
        else:
            done = cli(text.removeprefix("dpsql "))
            assert done.status == 0, (text, done.err)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda p: p.name)
def test_an_example_runs(example, capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    runpy.run_path(str(example), run_name="__main__")
    assert "Protects" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_command_reference_is_current():
    def words(text):
        """Without what differs between versions of Click: brackets, case and line breaks."""
        return re.findall(r"[a-z0-9]+", text.lower())

    assert words((ROOT / "docs/commands.md").read_text()) == words(reference())
