"""Run the workloads in Quadrat, bgolly and lifelib, check every population, and print the ratios."""

import argparse
import csv
import importlib.util
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measure import (
    GOLLY,
    HERE,
    QUADRAT,
    geometric_mean,
    interleaved,
    machine,
    measure,
    median,
    need_golly,
    print_heading,
    print_row,
)

# -w: with warnings on, one rule's compiler output fills a pipe that lifelib doesn't read, and it hangs.
LIFELIB = """
import lifelib, sys
rule, layers, path, generations = sys.argv[1:]
tree = lifelib.load_rules(rule, options=["-w"]).lifetree(memory=4000, n_layers=int(layers))
print(tree.load(path).advance(int(generations)).population)
"""


Workload = dict[str, str]
_PEERS = ("bgolly", "lifelib")


def commands(workload: Workload, path: Path, generations: str) -> dict[str, Sequence[object]]:
    """A peer that is left out of a workload can't run it, or is at least five times slower there than the other."""
    ours = (*QUADRAT, "run", path, "-g", generations, "--json")
    found: dict[str, Sequence[object]] = {"Quadrat": ours, "one thread": (*ours, "--threads", 1)}
    rule = workload["lifelib_rule"]
    if algorithm := workload["bgolly_algorithm"]:
        rules = HERE / "rules" if rule.startswith("rules/") else GOLLY / "Rules"
        found["bgolly"] = ("bgolly", "-a", algorithm, "-M", 8000, "-s", f"{rules}/", "-m", generations, path)
    if rule:
        rule = str(HERE / rule) if rule.startswith("rules/") else rule
        found["lifelib"] = (sys.executable, "-c", LIFELIB, rule, workload["lifelib_layers"], path, generations)
    return found


def start_up_megabytes(folder: Path) -> dict[str, float]:
    """Each program's peak when it steps one glider, after a first run has compiled what it needs."""
    glider = folder / "glider.rle"
    glider.write_text("x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
    life = {"bgolly_algorithm": "HashLife", "lifelib_rule": "b3s23", "lifelib_layers": "1"}
    return {program: runs[-1].megabytes for program, runs in interleaved(commands(life, glider, "1"), 2).items()}


def compare(workload: Workload, soups: Path, start_up: dict[str, float], repeats: int) -> tuple[float, float]:
    """Print a row, and give the speeds by default and on one thread."""
    name, file = workload["name"], workload["file"]
    path = soups / Path(file).name if file.startswith("soups") else GOLLY / file
    # Compiling isn't counted. lifelib does it for each rule, and Quadrat also in a rule's first long run.
    timed = commands(workload, path, workload["generations"])
    interleaved(commands(workload, path, "1") | {"one thread": timed["one thread"]}, 1)
    runs = interleaved(timed, repeats)
    for program, results in runs.items():
        if wrong := {result.population for result in results} - {int(workload["population"])}:
            sys.exit(f"{name}: {program} gave population {wrong.pop()}, not {workload['population']}")
    seconds = {program: median(results).seconds for program, results in runs.items()}
    peaks = {program: max(each.megabytes for each in results) - start_up[program] for program, results in runs.items()}
    best = min(seconds[peer] for peer in _PEERS if peer in runs)
    if workload["bgolly_algorithm"] == "QuickLife":
        del peaks["bgolly"]
    leanest = min((peaks[peer] for peer in _PEERS if peer in peaks), default=None)
    speeds = best / seconds["Quadrat"], best / seconds["one thread"]
    print_row(
        name,
        *(f"{seconds[program]:.2f}" if program in runs else "" for program in ("Quadrat", "one thread", *_PEERS)),
        f"**{speeds[0]:.1f}**",
        f"{speeds[1]:.1f}",
        f"{peaks['Quadrat']:.0f}",
        f"{leanest:.0f}" if leanest else "",
        f"{peaks['Quadrat'] / leanest:.2f}" if leanest else "",
    )
    return speeds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="by default all")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program; the median time counts")
    parser.add_argument("--others", action="store_true", help="use others.csv, which the engine wasn't tuned on")
    arguments = parser.parse_args()
    with (HERE / ("others.csv" if arguments.others else "workloads.csv")).open() as listing:
        workloads = {row["name"]: row for row in csv.DictReader(listing)}
    if unknown := set(arguments.names) - set(workloads):
        parser.error(f"there is no workload {', '.join(unknown)}; there are {', '.join(workloads)}")
    need_golly()
    if not importlib.util.find_spec("lifelib"):
        sys.exit('lifelib is needed: pip install ".[benchmark]"')

    print(f"{machine()}. Whole process, median of {arguments.repeats}.\n")
    times = ("Quadrat s", "one thread s", "bgolly s", "lifelib s")
    print_heading("workload", *times, "speed", "one thread", "Quadrat MB", "peer MB", "memory")
    with tempfile.TemporaryDirectory() as scratch:
        # Which kernels are already compiled must not depend on what else has been run.
        os.environ["QUADRAT_CACHE"] = scratch
        measure((sys.executable, HERE / "make_soups.py", scratch))
        start_up = start_up_megabytes(Path(scratch))
        names = arguments.names or workloads
        speeds = [compare(workloads[name], Path(scratch), start_up, arguments.repeats) for name in names]
    default, single = map(geometric_mean, zip(*speeds, strict=True))
    print_row("geometric mean", *[""] * len(times), f"**{default:.1f}**", f"{single:.1f}", "", "", "")
    print("\nStart-up MB:", ", ".join(f"{program} {start_up[program]:.0f}" for program in ("Quadrat", *_PEERS)))


if __name__ == "__main__":
    main()
