"""Start-up, and how the time to load a file grows with its size."""

import json
import sys
import tempfile
from pathlib import Path

from make_soups import SOUPS, soup
from measure import QUADRAT, interleaved, machine, measure, median, need_golly, print_heading, print_row

REPEATS = 7
SIDES = (700, 2214)  # ten times the area
SUFFIXES = ("rle", "mc", "cells", "lif", "lif106", "cellarray", "xml")

# Start-up is left out by loading a small pattern first.
TIMED_LOAD = """
import quadrat, sys, time
quadrat.load("glider")
start = time.perf_counter()
quadrat.load(sys.argv[1])
print(time.perf_counter() - start)
"""
COMPILE_LIFELIB = 'import lifelib; lifelib.load_rules("b3s23", force_compile=True, options=["-w"])'


def load_seconds(path: Path) -> float:
    times = [json.loads(measure((sys.executable, "-c", TIMED_LOAD, path)).output) for _ in range(REPEATS)]
    return float(sorted(times)[REPEATS // 2])


def start_up(folder: Path) -> None:
    run, cache = (*QUADRAT, "run", "glider", "-g", 4), {"QUADRAT_CACHE": str(folder / "cache")}
    cold, lifelib = measure(run, cache).seconds, measure((sys.executable, "-c", COMPILE_LIFELIB)).seconds
    measure(run)
    runs = interleaved({"warm": run, "numba": (sys.executable, "-c", "import numba")}, REPEATS)
    warm, numba = (median(results).seconds for results in runs.values())
    print_heading("start", "Quadrat s", "compared with", "s", "ratio")
    print_row("first ever", f"{cold:.1f}", "lifelib compiling Life", f"{lifelib:.1f}", f"{cold / lifelib:.2f}")
    print_row("warm", f"{warm:.2f}", "`import numba`", f"{numba:.2f}", f"{warm / numba:.2f}")


def against_golly(folder: Path) -> None:
    large, small = folder / "life-soup.rle", folder / "small.rle"
    large.write_text(soup(*SOUPS["life-soup"]))
    small.write_text(soup("B3/S23", 4, 1, 2))
    runs = interleaved({path.name: ("bgolly", "-a", "QuickLife", "-m", 0, path) for path in (large, small)}, REPEATS)
    golly, ours = median(runs[large.name]).seconds - median(runs[small.name]).seconds, load_seconds(large)
    print_row("loading life-soup", f"{ours:.3f}", "bgolly", f"{golly:.3f}", f"{ours / golly:.2f}")


def scaling(folder: Path) -> None:
    print_heading("format", "small MB", "small s", "large MB", "large s", "size ratio", "time ratio")
    for side in SIDES:
        (folder / f"{side}.source").write_text(soup("B3/S23", side, 1, 2))
    for suffix in SUFFIXES:
        sizes, times = [], []
        for side in SIDES:
            path = folder / f"{side}.{suffix}"
            measure((*QUADRAT, "convert", folder / f"{side}.source", path))
            sizes.append(path.stat().st_size / 2**20)
            times.append(load_seconds(path))
        cells = [text for size, time in zip(sizes, times, strict=True) for text in (f"{size:.1f}", f"{time:.3f}")]
        print_row(suffix, *cells, f"{sizes[1] / sizes[0]:.1f}", f"{times[1] / times[0]:.1f}")


if __name__ == "__main__":
    need_golly()
    print(f"{machine()}. Median of {REPEATS}.\n")
    with tempfile.TemporaryDirectory() as temporary:
        start_up(Path(temporary))
        against_golly(Path(temporary))
        print()
        scaling(Path(temporary))
