import json
import subprocess
import sys

import pytest
import typer
from typer.main import get_command

from quadrat.commands import shortcut
from quadrat.commands.app import app
from quadrat.commands.run import run

GLIDER = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
HEAVY = {
    *("typer", "click", "rich", "psutil", "logging", "subprocess", "decimal", "zipfile", "gzip"),
    *("llvmlite.binding", "llvmlite.ir", "numba", "sqlalchemy", "sqlite3", "chardet", "numpy.ma"),
    *("quadrat.rules.resolution", "quadrat.formats.guessing", "quadrat.properties", "quadrat.commands.app"),
}


def typers_reading(words):
    command = get_command(app).get_command(None, "run")
    with command.make_context("run", list(words)) as context:
        return context.params


def as_text(value):
    return [*map(str, value)] if isinstance(value, list | tuple) else str(value)


@pytest.mark.parametrize(
    "line",
    [
        "a.rle -g 4",
        "-g 2^20 --json - --threads 2 --memory 1G",
        "a --generations -4 -o - --format rle --embed-rule --region -1,-2,3,4 --explain",
        "a --until-stable --save it --every 90s --keep-all --catalog x.db",
        "a -g 1 -g 2 --rule --json --rules one --rules two --output b.mc",
    ],
)
def test_the_shortcut_reads_a_line_as_typer_does(line):
    ours, theirs, defaults = shortcut.arguments_for(run, line.split()), *map(typers_reading, (line.split(), ["?"]))
    assert {name: as_text(value) for name, value in (defaults | ours).items()} == {
        name: as_text(value) for name, value in theirs.items()
    }


@pytest.mark.parametrize(
    "line",
    [
        *("", "-g 4", "a b -g 4", "a -g", "a -g4", "a --generations=4", "a --help", "a --gen 4", "-- a", "a -g 1.5"),
        *("a --threads 0", "a --threads two", "a --region 1,2"),
    ],
)
def test_the_shortcut_leaves_anything_else_to_typer(line):
    with pytest.raises((shortcut._NotPlain, typer.BadParameter)):
        shortcut.arguments_for(run, line.split())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems need LLVM")
def test_a_plain_run_loads_nothing_heavy(tmp_path, monkeypatch):
    monkeypatch.delenv("QUADRAT_MEMO", raising=False)
    (tmp_path / "glider.rle").write_text(GLIDER)
    code = "import sys; from quadrat.cli import main; main(); print(*sys.modules, flush=True)"
    words = [sys.executable, "-c", code, "run", tmp_path / "glider.rle", "-g", "4", "--json"]
    # The first run may have to compile.
    _, (result, loaded) = (subprocess.check_output(words, text=True).splitlines() for _ in range(2))
    assert json.loads(result)["bbox"] == [1, 1, 3, 3]
    assert HEAVY & set(loaded.split()) == set()


@pytest.mark.slow
def test_a_reader_that_leaves_early_ends_the_run_quietly():
    words = [sys.executable, "-m", "quadrat", "run", "gosper-gun", "-g", "2e6", "-o", "-"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (b"pipe" in process.stderr.read().lower(), process.wait()) == (False, 1)
