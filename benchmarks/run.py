"""Run the workloads in Quadrat, bgolly and lifelib, check every population, and print the ratios.

With --release, compare this checkout with another instead: stepping alone, and a warm start.
"""

import argparse
import csv
import importlib.util
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measure import (
    GOLLY,
    HERE,
    QUADRAT,
    Measurement,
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
SHARED = Path(os.environ.get("QUADRAT_SHARED", HERE.parent.parent / "shared"))
"""Where other people's patterns are, which the constructions need."""
_PEERS = ("bgolly", "lifelib")
_CONSTRUCTIONS_TIMEOUT = 50
# With a timeout, a peer that takes longer than this is run only once, and is stopped when another has beaten it.
_SLOW_SECONDS = 8
_LEAST_GROWTH = 10
_SETS = ("workloads", "others", "larger-than-life", "von-neumann", "constructions", "machines")


def commands(workload: Workload, path: Path, generations: str) -> dict[str, Sequence[object]]:
    """A peer that is left out of a workload can't run it, or is at least five times slower there than the other."""
    ours = (*QUADRAT, "run", path, "-g", generations, "--json")
    found: dict[str, Sequence[object]] = {"Quadrat": ours, "one thread": (*ours, "--threads", 1)}
    rule = workload["lifelib_rule"]
    if algorithm := workload["bgolly_algorithm"]:
        rules = HERE / "rules" if rule.startswith("rules/") else GOLLY / "Rules"
        if list(path.parent.glob("*.rule")):
            rules = path.parent
        # bgolly is told the generation to stop at, and a file may not begin at 0.
        last = int(workload.get("first_generation", 0)) + int(generations)
        found["bgolly"] = ("bgolly", "-a", algorithm, "-M", 8000, "-s", f"{rules}/", "-m", last, path)
    if rule:
        rule = str(HERE / rule) if rule.startswith("rules/") else rule
        found["lifelib"] = (sys.executable, "-c", LIFELIB, rule, workload["lifelib_layers"], path, generations)
    return found


def write_glider(folder: Path) -> Path:
    glider = folder / "glider.rle"
    glider.write_text("x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n")
    return glider


def path_of(workload: Workload, soups: Path) -> Path:
    file = workload["file"]
    if file.startswith("public"):
        return SHARED / file
    return soups / Path(file).name if file.startswith("soups") else GOLLY / file


def check_populations(workload: Workload, runs: dict[str, list[Measurement]]) -> None:
    for program, results in runs.items():
        if wrong := {result.population for result in results if result.finished} - {int(workload["population"])}:
            sys.exit(f"{workload['name']}: {program} gave population {wrong.pop()}, not {workload['population']}")


def start_up_megabytes(folder: Path, with_lifelib: bool) -> dict[str, float]:
    """Each program's peak when it steps one glider, after a first run has compiled what it needs."""
    life = {"bgolly_algorithm": "HashLife", "lifelib_rule": "b3s23" if with_lifelib else "", "lifelib_layers": "1"}
    runs = interleaved(commands(life, write_glider(folder), "1"), 2)
    return {program: results[-1].megabytes for program, results in runs.items()}


def take_turns(timed: dict[str, Sequence[object]], repeats: int, timeout: float | None) -> dict[str, list[Measurement]]:
    """As `interleaved`, but spending little time on slow peers."""
    if timeout is None:
        return interleaved(timed, repeats)
    runs: dict[str, list[Measurement]] = {program: [] for program in timed}
    for _ in range(repeats):
        # lifelib is first, since it is usually the faster where both run.
        for program in sorted(timed, key=lambda program: program == "bgolly"):
            if program not in _PEERS:
                runs[program].append(measure(timed[program]))
            elif all(each.finished and each.seconds < _SLOW_SECONDS for each in runs[program]):
                best = min((each.seconds for peer in _PEERS for each in runs.get(peer, [])), default=timeout)
                runs[program].append(measure(timed[program], timeout=min(timeout, max(best, _SLOW_SECONDS))))
    return runs


def compare(
    workload: Workload, soups: Path, start_up: dict[str, float], repeats: int, timeout: float | None
) -> tuple[float, float]:
    """Print a row, and give the speeds by default and on one thread. They are too low if every peer was stopped."""
    name, path = workload["name"], path_of(workload, soups)
    # Compiling isn't counted. lifelib does it for each rule, and Quadrat also in a rule's first long run.
    timed = commands(workload, path, workload["generations"])
    interleaved(commands(workload, path, "1") | {"one thread": timed["one thread"]}, 1)
    runs = take_turns(timed, repeats, timeout)
    check_populations(workload, runs)
    medians = {program: median(results) for program, results in runs.items()}
    times = {program: f"{'' if each.finished else '> '}{each.seconds:.2f}" for program, each in medians.items()}
    peaks = {program: max(each.megabytes for each in results) for program, results in runs.items()}
    peers = [peer for peer in _PEERS if peer in runs]
    finishers = [peer for peer in peers if medians[peer].finished]
    above, below = ("", "") if finishers else ("> ", "< ")
    best = min(medians[peer].seconds for peer in peers)
    if workload["bgolly_algorithm"] in ("QuickLife", "Larger than Life"):
        del peaks["bgolly"]
    grown = {program: peak - start_up[program] for program, peak in peaks.items()}
    leanest = min((peer for peer in finishers or peers if peer in peaks), key=grown.__getitem__, default=None)
    # Growth of a few megabytes is lost in the variation of start-up.
    is_measurable = leanest is not None and grown["Quadrat"] >= _LEAST_GROWTH
    speeds = best / medians["Quadrat"].seconds, best / medians["one thread"].seconds
    print_row(
        name,
        *(times.get(program, "") for program in ("Quadrat", "one thread", *_PEERS)),
        f"**{above}{speeds[0]:.1f}**",
        f"{above}{speeds[1]:.1f}",
        f"{peaks['Quadrat']:.0f}",
        f"{above}{peaks[leanest]:.0f}" if leanest else "",
        f"{below}{grown['Quadrat'] / grown[leanest]:.2f}" if leanest and is_measurable else "",
    )
    return speeds


def against_peers(workloads: list[Workload], scratch: Path, repeats: int, timeout: float | None) -> None:
    with_lifelib = any(workload["lifelib_rule"] for workload in workloads)
    if with_lifelib and not importlib.util.find_spec("lifelib"):
        sys.exit('lifelib is needed: pip install ".[benchmark]"')
    slow = (
        f" A peer that takes over {_SLOW_SECONDS} s is run once, and > marks one that was stopped." if timeout else ""
    )
    print(f"{machine()}. Whole process, median of {repeats}.{slow}\n")
    times = ("Quadrat s", "one thread s", "bgolly s", "lifelib s")
    print_heading("workload", *times, "speed", "one thread", "Quadrat MB", "peer MB", "growth")
    start_up = start_up_megabytes(scratch, with_lifelib)
    speeds = [compare(workload, scratch, start_up, repeats, timeout) for workload in workloads]
    default, single = map(geometric_mean, zip(*speeds, strict=True))
    print_row("geometric mean", *[""] * len(times), f"**{default:.1f}**", f"{single:.1f}", "", "", "")
    if timeout:
        print("\nThe means are too low if any speed is marked >.")
    print("\nStart-up MB:", ", ".join(f"{name} {size:.0f}" for name, size in start_up.items() if name != "one thread"))


def against_release(workloads: list[Workload], scratch: Path, repeats: int, release: Path) -> None:
    """Both checkouts run in this Python, each with a cache of its own."""

    def both(*arguments: object) -> dict[str, Sequence[object]]:
        return {
            name: ("env", f"PYTHONPATH={root / 'src'}", f"QUADRAT_CACHE={scratch / name}", *QUADRAT, *arguments)
            for name, root in (("this", HERE.parent), ("release", release.resolve()))
        }

    def row(name: str, ours: float, theirs: float) -> float:
        print_row(name, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}")
        return ours / theirs

    print(f"{machine()}. Stepping only, median of {repeats}.\n")
    print_heading("workload", "this s", "release s", "ratio")
    ratios = []
    for workload in workloads:
        timed = both("run", path_of(workload, scratch), "-g", workload["generations"], "--json")
        # The first run compiles, and is not counted.
        runs = {name: results[1:] for name, results in interleaved(timed, repeats + 1).items()}
        check_populations(workload, runs)
        seconds = ([json.loads(each.output)["step_seconds"] for each in results] for results in runs.values())
        ratios.append(row(workload["name"], *map(statistics.median, seconds)))
    print_row("geometric mean", "", "", f"**{geometric_mean(ratios):.2f}**")
    starts = interleaved(both("run", write_glider(scratch), "-g", 1, "--json"), 5 * repeats + 1)
    row("warm start, whole process", *(median(results[1:]).seconds for results in starts.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="by default all of the set")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program; the median time counts")
    parser.add_argument(
        "--set", choices=_SETS, default=_SETS[0], help="the engine wasn't tuned on `others` or `machines`"
    )
    parser.add_argument("--release", type=Path, metavar="CHECKOUT", help="compare with this checkout of Quadrat")
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"stop a peer after so long; by default {_CONSTRUCTIONS_TIMEOUT} for constructions and machines",
    )
    arguments = parser.parse_args()
    if arguments.repeats < 1 or (arguments.timeout is not None and arguments.timeout <= 0):
        parser.error("--repeats and --timeout must be above 0")
    timeout = arguments.timeout or (_CONSTRUCTIONS_TIMEOUT if arguments.set in _SETS[-2:] else None)
    with (HERE / f"{arguments.set}.csv").open() as listing:
        workloads = {row["name"]: row for row in csv.DictReader(listing)}
    if unknown := set(arguments.names) - set(workloads):
        parser.error(f"there is no workload {', '.join(unknown)}; there are {', '.join(workloads)}")
    if arguments.release and not (arguments.release / "src" / "quadrat").is_dir():
        parser.error(f"{arguments.release} is not a checkout of Quadrat")
    need_golly()
    chosen = [workloads[name] for name in arguments.names or workloads]
    if any(workload["file"].startswith("public") for workload in chosen) and not SHARED.is_dir():
        sys.exit(f"these workloads are other people's files, and {SHARED} is missing; set QUADRAT_SHARED")
    with tempfile.TemporaryDirectory() as scratch:
        # Which kernels are already compiled must not depend on what else has been run.
        os.environ["QUADRAT_CACHE"] = scratch
        measure((sys.executable, HERE / "make_soups.py", scratch))
        if arguments.release:
            against_release(chosen, Path(scratch), arguments.repeats, arguments.release)
        else:
            against_peers(chosen, Path(scratch), arguments.repeats, timeout)


if __name__ == "__main__":
    main()
