"""Show how far each workload is from the limit that its cache misses set, on one thread.

A new record needs a bucket from anywhere in the table, which is a miss. The misses of one batch of look-ups overlap,
but each batch needs the one before. So a run takes at least one miss's latency for each batch that adds a record,
and at least the time in which memory can deliver a line for each record.
"""

import argparse
import csv
import sys
import tempfile
import time
from pathlib import Path

import numba
import numpy as np
from measure import HERE, machine, measure, need_golly, print_heading, print_row
from run import path_of

import quadrat
from quadrat.hashlife.pattern import tree_of
from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE, Block

_LINES, _READS = 1 << 20, 2_000_000
_REMEMBERING = ("hashlife", "streamlife", "sleeping board")


@numba.njit
def chase(lines: np.ndarray, reads: int) -> int:
    line = 0
    for _ in range(reads):
        line = lines[line, 0]
    return line


@numba.njit
def gather(lines: np.ndarray, places: np.ndarray) -> int:
    total = 0
    for place in places:
        total += lines[place, 0]
    return total


def miss_seconds() -> tuple[float, float]:
    """The time of a miss in a table of 64 MB: when it needs the one before, and when it doesn't."""
    block = Block(4 * WORDS_IN_A_CACHE_LINE * _LINES)
    lines = block.array(np.int32).reshape(-1, WORDS_IN_A_CACHE_LINE)
    order = np.random.default_rng(1).permutation(_LINES)
    lines[order, 0] = np.roll(order, -1)
    chase(lines, 1), gather(lines, order[:1])
    began = time.perf_counter()
    chase(lines, _READS)
    middle = time.perf_counter()
    gather(lines, order)
    return (middle - began) / _READS, (time.perf_counter() - middle) / _LINES


def show(workload: dict[str, str], soups: Path, latency: float, spacing: float) -> None:
    """Print a row, unless a stepper that remembers nothing does most of the run."""
    generations = int(workload["generations"])
    with quadrat.Engine(threads=1):
        start = quadrat.load(path_of(workload, soups))
        run = quadrat.run(start, generations, explain=True)
        universe = tree_of(start).universe
    if sum(each.seconds for each in run.steppers if each.name in _REMEMBERING) < run.step_seconds / 2:
        return
    records, waits = universe.nodes.made + universe.leaves.made, universe.nodes.waits + universe.leaves.waits
    limit = max(waits * latency, records * spacing)
    figures = (records / 1e6, records / waits, run.step_seconds, limit, run.step_seconds / limit)
    print_row(
        workload["name"], *(f"{figure:.{places}f}" for figure, places in zip(figures, (1, 1, 2, 2, 1), strict=True))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["workloads", "constructions", "machines"], metavar="SET")
    arguments = parser.parse_args()
    need_golly()
    latency, spacing = miss_seconds()
    print(f"{machine()}. A miss takes {latency * 1e9:.0f} ns alone, and {spacing * 1e9:.0f} ns among others.")
    print("Run it twice, since the first run compiles.\n")
    print_heading("workload", "new records, millions", "for each wait", "stepping s", "limit s", "times the limit")
    with tempfile.TemporaryDirectory() as soups:
        measure((sys.executable, HERE / "make_soups.py", soups))
        for name in arguments.sets:
            with (HERE / f"{name}.csv").open() as listing:
                for workload in csv.DictReader(listing):
                    show(workload, Path(soups), latency, spacing)


if __name__ == "__main__":
    main()
