"""Stop each writing command at random by Ctrl-C, SIGTERM and SIGKILL, and check that nothing committed is lost."""

import argparse
import contextlib
import multiprocessing
import os
import random
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from measure import machine, print_heading, print_row

import quadrat
import quadrat.cli

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
# Each command, and how much it has committed. Every one goes on from where it was stopped.
COMMANDS = {
    "checkpoint": ("resume r --to 1e9 --every 1ms", "SELECT max(CAST(generation AS INTEGER)) FROM checkpoints"),
    "import": ("catalog import many.rle --workers 1", "SELECT count(*) FROM objects"),
    "merge": ("catalog merge other.db", "SELECT count(*) FROM objects"),
    "census": ("census --soups 1e9 --seed s --workers 1", "SELECT coalesce(sum(soups), 0) FROM hauls"),
    "search": ("search continue --all --workers 1", "SELECT max(done) FROM jobs WHERE kind = 'rectangle'"),
}


def run_command(words: list[str]) -> None:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["quadrat", *words]
    quadrat.cli.main()


def is_locked(probe: sqlite3.Connection) -> bool:
    try:
        probe.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        return True
    probe.rollback()
    return False


def fresh(path: Path) -> None:
    """A catalog without the starter's entries, which would only slow the checks."""
    with quadrat.open_catalog(path) as catalog:
        catalog.delete(*catalog.query())
        soup = quadrat.Pattern.from_numpy(np.random.default_rng(1).random((200, 200)) < 0.5, "B3678/S34678")
        catalog.runs.start("r", soup, 1)
        catalog.search("oscillator", rows=6, cols=6, workers=1)


def stop_once(path: Path, name: str, how: signal.Signals, draw: random.Random) -> str:
    words, progress = COMMANDS[name]
    context = multiprocessing.get_context("forkserver")
    process = context.Process(target=run_command, args=([*words.split(), "--catalog", str(path)],))
    with contextlib.closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as probe:
        process.start()
        # Most signals should land in a write, and not always in the first.
        for _ in range(draw.choice((1, 2, 2, 3))):
            while is_locked(probe) and process.is_alive():
                time.sleep(0.0002)
            while not is_locked(probe) and process.is_alive():
                time.sleep(0.0002)
        time.sleep(draw.expovariate(300))
        probe.execute("PRAGMA busy_timeout = 5000")
        (committed,) = probe.execute(progress).fetchone()
        if not process.is_alive():
            return "finished"
        os.kill(process.pid or 0, how)
        process.join(30)
        if process.is_alive():
            process.kill()
            return "hung"
        probe.execute("PRAGMA busy_timeout = 0")
        if is_locked(probe):
            return "left locked"
        if probe.execute(progress).fetchone()[0] < committed:
            return "lost work"
    return "stopped" if process.exitcode in (0, 130, -how) else f"exit {process.exitcode}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=1000)
    stops, draw = parser.parse_args().stops, random.Random(0)
    modules = [
        "alembic.command",
        "quadrat.cli",
        "quadrat.api.imports",
        "quadrat.search.census.job",
        "quadrat.api.check",
    ]
    multiprocessing.set_forkserver_preload(modules)
    print(f"{machine()}.\n")
    print_heading("command", "stops", "outcomes", "faults")
    failed = False
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        pairs = (f"x = 0, y = 0\n2o$2o{3 + n % 30}${40 + n // 30}b2o${40 + n // 30}b2o!\n" for n in range(300))
        Path("many.rle").write_text("".join(pairs))
        quadrat.open_catalog("other.db").close()
        for name in COMMANDS:
            outcomes, faults, number = Counter[str](), [], 0
            fresh(path := Path(folder, f"{name}.db"))
            while outcomes.total() < stops // len(COMMANDS):
                if (outcome := stop_once(path, name, draw.choice(SIGNALS), draw)) != "finished":
                    outcomes[outcome] += 1
                    continue
                with quadrat.open_catalog(path) as catalog:
                    faults += catalog.check() if number == 0 else []
                    catalog.undo(catalog.imports()[0])
                number += 1
            with quadrat.open_catalog(path) as catalog:
                faults += catalog.check()
            print_row(name, outcomes.total(), dict(outcomes), len(faults))
            failed |= bool(faults) or set(outcomes) != {"stopped"}
    sys.exit(failed)


if __name__ == "__main__":
    main()
