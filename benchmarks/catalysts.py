"""Three catalysts on CatForce's examples 1 and 2: the CPU time of both programs, and whether we find all that it does.

CatForce is at github.com/mvr/CatForce. Its `examples` folder must lie beside the built program.
"""

import argparse
import json
import resource
import sys
import tempfile
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path

from measure import QUADRAT, machine, measure, print_heading, print_row

import quadrat

# The whole of example 2 takes CatForce about two hours, so by default its search area is cut down to this.
# CatForce finds nothing there, so the finds are also compared for two catalysts in the whole area.
CUT_AREA = "2 12 6 5"
# A report has each find on a torus of this side, at this pitch.
TORUS, PITCH = 64, 100

Cells = frozenset[tuple[int, int]]


def timed(*command: object) -> tuple[float, str]:
    """Return a command's CPU time and output."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = measure(command).output
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def our_options(settings: dict[str, list[str]], example: Path) -> list[object]:
    """Return the options for a search that holds CatForce's, whose box for the centres is a little smaller."""
    runs, *place = settings["pat"]
    stable, (width, height) = int(settings["stable-interval"][0]), map(int, settings["fit-in-width-height"])
    return [
        f"#CXRLE Pos={','.join(place or '00')}\nx = 0, y = 0\n{runs.removesuffix('!')}!",
        *("--with", example, "--count", *settings["num-catalyst"], "--stable", stable, "--temporary"),
        *("-g", int(settings["max-gen"][0]) + 1 - stable, "--earliest", *settings.get("start-gen", "0")),
        *("--region", ",".join(settings["search-area"]), "--spread", f"{width + 1},{height + 1}"),
    ]


def our_finds(options: Sequence[object]) -> tuple[float, set[Cells]]:
    seconds, output = timed(
        *QUADRAT, "solve", "catalyst", *options, "--workers", 1, "--json", "--catalog", "catalog.db"
    )
    result = json.loads(output)
    if not result["complete"]:
        sys.exit("our search was not complete")
    return seconds, {frozenset((x, y) for x, y, _ in quadrat.load(find["rle"]).cells()) for find in result["finds"]}


def their_finds(report: str) -> set[Cells]:
    finds: dict[tuple[int, int], set[tuple[int, int]]] = {}
    _, _, runs = Path(report).read_text().partition("\n")
    for x, y, _ in quadrat.load(runs + "!").cells():
        finds.setdefault((x // PITCH, y // PITCH), set()).add((x % PITCH - TORUS // 2, y % PITCH - TORUS // 2))
    return set(map(frozenset, finds.values()))


def compare(program: Path, number: int, changes: dict[str, str]) -> None:
    lines = [line.split() for line in (program.parent / f"examples/{number}.in").read_text().splitlines() if line]
    lines = [[key, *changes[key].split()] if key in changes else [key, *values] for key, *values in lines]
    settings, example = {keyword: values for keyword, *values in lines}, Path(f"{number}.in")
    example.write_text("".join(" ".join(words) + "\n" for words in lines))
    filters = [words[1:] for words in lines if words[0] == "filter"]
    shows = [f"--shows={runs.removesuffix('!')}!@{generation}@{x},{y}" for generation, runs, x, y in filters]
    # One run of CatForce writes both of its reports. Its filters don't shorten it.
    their_seconds, _ = timed(program, example)
    for title, report, options in (("unfiltered", "full-report", []), ("filtered", "output", shows)):
        theirs = their_finds(settings[report][0])
        seconds, ours = our_finds([*our_options(settings, example), *options])
        times = f"{their_seconds:.1f}", f"{seconds:.1f}", f"{their_seconds / seconds:.1f}"
        print_row(
            f"{number}, {title}",
            *settings["num-catalyst"],
            " ".join(settings["search-area"]),
            *times,
            len(theirs),
            len(ours),
        )
        for missed in theirs - ours:
            print(f"not among ours: {quadrat.dumps(quadrat.Pattern.from_cells(missed))}", file=sys.stderr)
        if not theirs <= ours:
            sys.exit("CatForce has finds that we lack")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catforce", type=Path, help="the built program")
    parser.add_argument("--examples", type=int, nargs="+", choices=(1, 2), default=(1, 2))
    parser.add_argument("--area", default=CUT_AREA, help="X Y W H for example 2, whose own is '-5 10 25 30'")
    arguments = parser.parse_args()
    program = arguments.catforce.resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        our_finds(["glider", "--with", "eater", "-g", 8])
        print(f"{machine()}. Times are seconds of CPU, in one process.\n")
        print_heading("example", "catalysts", "area", "CatForce", "Quadrat", "ratio", "its finds", "ours")
        for number, changes in ((1, {}), (2, {"search-area": arguments.area}), (2, {"num-catalyst": "2"})):
            if number in arguments.examples:
                compare(program, number, changes)
    print("\nEach of CatForce's finds is among ours.")


if __name__ == "__main__":
    main()
