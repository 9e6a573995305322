"""The manual's examples are run in order, a page to a folder, and what they show is compared."""

import doctest
import re
import shlex

import httpx
import pytest
from oracles import ROOT, command, started
from typer.main import get_command

import quadrat
from quadrat.commands.app import app
from quadrat.store import schema
from tools import reference

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def output_of(line):
    words = shlex.split(line, comments=True)[1:]
    if words[0] in ("browse", "view"):
        with started(*words, "--no-open", "--port", 0) as server:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            status = httpx.get(address, timeout=60, trust_env=False).status_code
            server.kill()
        assert status == 200
        return ""
    done = command(*words)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return done.stdout


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_give_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"quadrat": quadrat}
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text()):
        if language == "sh":
            for line in re.findall(r"(?m)^quadrat .*", block):
                output_of(line)
        elif language == "console":
            for line, shown in re.findall(r"(?ms)^\$ (quadrat [^\n]*)\n(.*?)(?=^\$ |\Z)", block):
                printed = output_of(line)
                assert not shown or doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{line}\n{printed}"
        elif language in ("python", "pycon") and ">>>" in block:
            example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False).failed == 0
            names = example.globs
        elif language == "python":
            exec(block, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text())
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"
    assert page.name == "README.md" or page.relative_to(ROOT).as_posix() in PAGES[0].read_text()


def test_the_manual_covers_every_command_and_table():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in get_command(app).list_commands(None) if f"# {name}\n" not in manual] == []
    assert [
        name for name in schema.metadata.tables if f"`{name}`" not in (ROOT / "docs/reference/schema.md").read_text()
    ] == []


def test_the_reference_is_up_to_date_and_whole():
    assert (ROOT / "docs/reference/python.md").read_text() == reference.page(), "run python -m tools.reference"
    assert reference.undocumented() == reference.undescribed() == []
