import json
import os
import pty
import re
import select
import signal
import subprocess
import sys

import naive
import pytest
from families import pattern
from oracles import DATA, command

import quadrat
from quadrat.commands import running
from quadrat.counts import parse_count, parse_size


@pytest.fixture(scope="module", autouse=True)
def _warm_cache():
    quadrat.load("glider")


def result(*arguments, **options):
    done = command(*arguments, "--json", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1000000", 10**6),
        ("1,000,000", 10**6),
        ("1e23", 10**23),
        ("2.5E3", 2500),
        ("10^6", 10**6),
        ("2^20", 1 << 20),
    ],
)
def test_counts_are_exact(text, value):
    assert parse_count(text) == value


@pytest.mark.parametrize(
    "text", ["", "1,00", "1.5", "1.25e1", "ten", "2^-1", "9^9^9", "9^999999999", "1e999999999", "١"]
)
def test_bad_counts(text):
    with pytest.raises(quadrat.QuadratError):
        parse_count(text)


def test_sizes():
    assert [parse_size(text) for text in ("4G", "1.5gb", "500MiB", "64")] == [4 << 30, 3 << 29, 500 << 20, 64]


@pytest.mark.slow
def test_run_advances_by_a_count_and_keeps_its_place(tmp_path):
    first = result("run", "glider", "-g", "4e30", "-o", tmp_path / "a.mc.gz", "--threads", 1, "--memory", "1G")
    second = result("run", tmp_path / "a.mc.gz", "-g", 4)
    assert first.pop("step_seconds") >= 0
    assert first == {
        "rule": "B3/S23",
        "generation": 4 * 10**30,
        "population": 5,
        "bbox": [10**30, 10**30, 3, 3],
        "name": "Glider",
    }
    assert (second["generation"], second["bbox"]) == (4 * 10**30 + 4, [10**30 + 1, 10**30 + 1, 3, 3])


@pytest.mark.slow
def test_numbers_of_any_length_are_printed():
    assert f'"generation": 1{"0" * 4400},' in command("run", "block", "-g", "1e4400", "--json").stdout


@pytest.mark.slow
def test_pipes_and_tables():
    piped = command("run", "-", "-g", 1, "-o", "-", input="3o!").stdout
    assert piped == "#CXRLE Pos=1,-1 Gen=1\nx = 1, y = 3, rule = B3/S23\no$o$o!\n"
    assert re.search(r"population +1,744\n", command("run", "rabbits", "-g", "17,331").stdout)
    assert result("run", "diehard", "-g", 130)["bbox"] is None


@pytest.mark.slow
def test_convert(tmp_path):
    assert result("convert", "xs4_33", tmp_path / "a.cells")["population"] == 4
    assert (tmp_path / "a.cells").read_text() == "OO\nOO\n"
    assert len(result("convert", "3o!\n2o$2o!\n", tmp_path / "b.xml", "--all")) == 2
    lossy = command("convert", "glider", "-", "--format", "life106", "--rule", "HighLife")
    assert lossy.stdout.startswith("#Life 1.06\n") and lossy.stderr.startswith("warning: Life 1.06 can't hold the rule")


@pytest.mark.slow
def test_rule_commands(tmp_path):
    assert result("rule", "show", "life4c").items() >= {"name": "QuadLife", "states": 5}.items()
    result("rule", "export", "B36/S23", "-o", tmp_path / "Mine.rule")
    assert (
        result("rule", "show", "Mine", "--rules", tmp_path).items() >= {"name": "Mine", "built_in": "B36/S23"}.items()
    )
    assert {"name": "Mine", "rule": "Mine", "source": str(tmp_path)} in result("rule", "list", "--rules", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("run", DATA / "bad/state_too_high.rle", "-g", 1), "state_too_high.rle: line 2"),
        (("run", "missing.rle", "-g", 1), "no such file"),
        (("run", "glider", "-g", -1), "backwards"),
        (("run", "glider", "-g", 1, "--memory", "1K"), "too small"),
        (("run", "glider", "-g", 1, "--rules", "missing"), "no such folder"),
        (("run", "3o!", "--rule", "B2/S", "-g", "1e9", "-o", "missing/a.rle"), "folder does not exist"),
        (("convert", "glider", "a.doc"), "names no format"),
        (("rule", "show", "ETPCA-0348"), "ETPCA"),
    ],
)
def test_failures_are_one_line(tmp_path, arguments, cause):
    done = command(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(rf"error: .*{re.escape(cause)}.*\n", done.stderr)


@pytest.mark.parametrize("arguments", [("run", "glider"), ("run", "glider", "-g", "1.5"), ("fly",)])
def test_usage_errors(arguments):
    assert command(*arguments).returncode == 2


def test_text_from_a_file_cannot_command_the_terminal():
    shown = (
        command("run", "#N a\x1b[2Jb\no!", "-g", 0).stdout
        + command("run", "x = 0, y = 0, rule = \x1b[2J\n!", "-g", 0).stderr
    )
    assert "\x1b" not in shown and shown.count("[2J") == 2


def test_a_long_run_that_cannot_be_written_is_rescued(tmp_path):
    gun = quadrat.load("gosper-gun").advanced(10**30)
    with pytest.raises(quadrat.QuadratError, match="The result is kept in"):
        running._write(gun, tmp_path / "gun.rle", None, rescue=True)
    assert [quadrat.load(path) for path in tmp_path.iterdir()] == [gun]


def test_help_loads_no_engine():
    code = "import sys, quadrat.commands.app as c; c.app(['run', '--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded and not {"numpy", "llvmlite", "numba"} & set(loaded)


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["B34/S34", "B34/S34:T999,1000"])
def test_a_terminal_sees_progress_and_ctrl_c_stops_the_run(tmp_path, rule):
    quadrat.save(pattern(rule, naive.soup(1, 2, 99, 99)), tmp_path / "soup.rle")
    screen, terminal = pty.openpty()
    words = [
        sys.executable,
        "-m",
        "quadrat",
        "run",
        tmp_path / "soup.rle",
        "-g",
        "1e9",
        "-o",
        tmp_path / "out.mc",
    ]
    with subprocess.Popen(words, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        try:
            shown = b""
            while b"%" not in shown and select.select([screen], [], [], 60)[0]:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    assert b"1,000,000,000 generations" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["soup.rle"]


def test_help_shows_flags_as_flags_and_a_misspelt_command_gets_a_hint():
    assert "--json" in (shown := command("run", "--help").stdout) and "bool" not in shown.lower()
    assert "census" in command("--help").stdout and "'census'" in command("censos").stderr


def test_a_missing_argument_is_named():
    done = command("run", "-g", 4)
    assert done.returncode == 2 and "Missing argument 'PATTERN'" in done.stderr
