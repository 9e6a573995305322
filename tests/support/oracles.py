"""Expected values from outside the engine: data files, and bgolly."""

import contextlib
import csv
import importlib
import json
import multiprocessing
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"
GOLLY = Path(os.environ.get("GOLLY_HOME", "/usr/share/golly"))


def rows(name):
    with (DATA / name).open() as file:
        return list(csv.DictReader(file))


def cells_of(pattern):
    return {(x, y): state for x, y, state in pattern.cells()}


def triples(cells):
    return [(x, y, state) for (x, y), state in cells.items()]


def normalised(cells):
    left, top = min((x for x, _ in cells), default=0), min((y for _, y in cells), default=0)
    return {(x - left, y - top): state for (x, y), state in cells.items()}


def picture(rows):
    """Cells from rows joined by slashes, where O is state 1 and A, B, C... count from 1."""
    symbols = ((x, y, symbol) for y, row in enumerate(rows.split("/")) for x, symbol in enumerate(row))
    return {(x, y): 1 if symbol == "O" else ord(symbol) - 64 for x, y, symbol in symbols if symbol != "."}


def decode_rle(text):
    body = "".join(line for line in text.splitlines() if not line.startswith(("#", "x ="))).partition("!")[0]
    cells, x, y = {}, 0, 0
    for count, symbol in re.findall(r"(\d*)([p-y]?[A-X]|[bo.$])", body):
        count = int(count or 1)
        if symbol == "$":
            x, y = 0, y + count
            continue
        if symbol not in "b.":
            state = 1 if symbol == "o" else ord(symbol[-1]) - 64 + 24 * (len(symbol) - 1) * (ord(symbol[0]) - 111)
            cells.update({(x + i, y): state for i in range(count)})
        x += count
    return cells


def bgolly(path, generations, algorithm="QuickLife", rules=None):
    """The cells that bgolly reaches, moved to the origin, and its spelling of the rule."""
    out = path.with_name("bgolly-result.rle")
    out.unlink(missing_ok=True)
    folder = f"{rules or GOLLY / 'Rules'}/"
    command = ["bgolly", "-q", "-q", "-a", algorithm, "-s", folder, "-m", str(generations), "-o", out, path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert out.exists(), done.stdout + done.stderr
    text = out.read_text()
    return normalised(decode_rle(text)), re.search(r"rule = (\S+)", text)[1]


_forker = multiprocessing.get_context("forkserver")
_forker.set_forkserver_preload(
    [
        "oracles",
        "quadrat.cli",
        "quadrat.commands.app",
        "quadrat.api.imports",
        "quadrat.api.identify",
        "quadrat.synthesis.search.collision_job",
        "quadrat.runs.saved_runs",
        "alembic.command",
    ]
)


def _run_command(arguments, environment, folder, streams):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    for number, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    sys.argv = ["quadrat", *arguments]
    importlib.import_module("quadrat.cli").main()


def command(*arguments, **options):
    """Run `quadrat` as a user does. With no options it is forked from a process that has done the importing."""
    words = list(map(str, arguments))
    if options:
        return subprocess.run(
            [sys.executable, "-m", "quadrat", *words], capture_output=True, text=True, timeout=120, **options
        )
    with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as errors:
        process = _forker.Process(
            target=_run_command, args=(words, dict(os.environ), Path.cwd(), (out.name, errors.name))
        )
        process.start()
        process.join(120)
        process.kill()
        return subprocess.CompletedProcess(words, process.exitcode, out.read(), errors.read())


class _Child(subprocess.Popen):
    """It is ended on leaving `with`, so that a test that fails neither waits for it nor leaves it running."""

    def __exit__(self, *failure):
        self.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.wait(30)
        self.kill()
        super().__exit__(*failure)

    def communicate(self, input=None, timeout=240):
        return super().communicate(input, timeout)


def started(*arguments):
    words = [sys.executable, "-m", "quadrat", *map(str, arguments)]
    return _Child(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def sql(path, *statements):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def answer(*arguments):
    """The JSON of a command that must succeed."""
    done = command(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, **options):
    """The one line of a command that must fail."""
    done = command(*arguments, **options)
    assert done.returncode == 1 and re.fullmatch("error: .*\n", done.stderr), done.stderr
    return done.stderr
