"""Run the workloads in Quadrat, bgolly and lifelib, check every population, and print the ratios."""

import argparse
import csv
import importlib.util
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


def commands(
    workload: dict[str, str], soups: Path, generations: str, threads: int | None
) -> dict[str, Sequence[object]]:
    """A peer that is left out of a workload is at least five times slower there than the other."""
    path = soups / Path(workload["file"]).name if workload["file"].startswith("soups") else GOLLY / workload["file"]
    limit = ("--threads", threads) if threads else ()
    found: dict[str, Sequence[object]] = {"Quadrat": (*QUADRAT, "run", path, "-g", generations, "--json", *limit)}
    rule = workload["lifelib_rule"]
    if algorithm := workload["bgolly_algorithm"]:
        rules = HERE / "rules" if rule.startswith("rules/") else GOLLY / "Rules"
        found["bgolly"] = ("bgolly", "-a", algorithm, "-M", 8000, "-s", f"{rules}/", "-m", generations, path)
    if rule:
        rule = str(HERE / rule) if rule.startswith("rules/") else rule
        found["lifelib"] = (
            sys.executable,
            "-c",
            LIFELIB,
            rule,
            workload["lifelib_layers"],
            path,
            generations,
        )
    return found


def main() -> None:
    with (HERE / "workloads.csv").open() as listing:
        workloads = {row["name"]: row for row in csv.DictReader(listing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(workloads)}; by default all")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program; the median counts")
    parser.add_argument("--threads", type=int, help="passed to Quadrat")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(workloads):
        parser.error(f"there is no workload {', '.join(unknown)}")
    need_golly()
    if not importlib.util.find_spec("lifelib"):
        sys.exit('lifelib is needed: pip install ".[benchmark]"')

    print(f"{machine()}. Whole process, median of {arguments.repeats}.\n")
    print_heading(
        "workload",
        "Quadrat s",
        "bgolly s",
        "lifelib s",
        "speed / best",
        "Quadrat MB",
        "bgolly MB",
        "lifelib MB",
        "memory / best",
    )
    speeds, sizes = [], []
    with tempfile.TemporaryDirectory() as soups:
        measure((sys.executable, HERE / "make_soups.py", soups))
        for name in arguments.names or workloads:
            workload = workloads[name]
            # Quadrat and lifelib compile each rule once, which isn't counted.
            interleaved(commands(workload, Path(soups), "1", arguments.threads), 1)
            runs = interleaved(
                commands(workload, Path(soups), workload["generations"], arguments.threads), arguments.repeats
            )
            for program, results in runs.items():
                if wrong := {result.population for result in results} - {int(workload["population"])}:
                    sys.exit(f"{name}: {program} gave population {wrong.pop()}, not {workload['population']}")
            typical = {program: median(results) for program, results in runs.items()}
            ours, *peers = typical.values()
            speeds.append(min(peer.seconds for peer in peers) / ours.seconds)
            sizes.append(ours.megabytes / min(peer.megabytes for peer in peers))
            row = [typical.get(program) for program in ("Quadrat", "bgolly", "lifelib")]
            times = [f"{result.seconds:.2f}" if result else "" for result in row]
            peaks = [f"{result.megabytes:.0f}" if result else "" for result in row]
            print_row(name, *times, f"**{speeds[-1]:.2f}**", *peaks, f"{sizes[-1]:.2f}")
    print_row(
        "geometric mean",
        "",
        "",
        "",
        f"**{geometric_mean(speeds):.2f}**",
        "",
        "",
        "",
        f"{geometric_mean(sizes):.2f}",
    )


if __name__ == "__main__":
    main()
