"""Bounded grids: a gun on two vast tori, and what the second core gives a soup on each kind of grid."""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import HERE, QUADRAT, interleaved, machine, measure, median, need_golly, print_heading, print_row

GUN_GENERATIONS = 3_000_000
SOUP_GENERATIONS = 65_536
GRIDS = ("T4096,4096", "T4096+77,4096", "P4096,4096", "K4096*+1,4096", "C4096,4096", "S4096")

# These run in processes of their own, since a child's peak memory starts at its parent's.
# The rule never settles, so that every generation is the same work.
WRITE_SOUP = """
import numpy, quadrat, sys
cells = numpy.random.default_rng(1).random((4096, 4096)) < 0.4
quadrat.save(quadrat.Pattern.from_numpy(cells, "B34/S34:" + sys.argv[1], x=-2048, y=-2048), sys.argv[2])
"""
CHECK_WRAPPED = """
import quadrat, sys
side, generations, path = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
gun = quadrat.load("gosper-gun", rule=f"B3/S23:T{side},{side}")
plane, half = gun.with_rule("Life").advanced(generations), side // 2
a, b, c, d = (plane.shifted(dx, dy).cropped(-half, -half, side, side) for dx in (0, -side) for dy in (0, -side))
print(int(quadrat.load(path).with_rule("Life") == a | b | c | d != plane))
"""


def guns(folder: Path, repeats: int) -> None:
    measure((sys.executable, HERE / "make_soups.py", folder))
    commands = {"unit": ("bgolly", "-a", "QuickLife", "-m", 131072, folder / "life-soup.rle")}
    for side in (2**20, 1_000_003):
        commands[str(side)] = (*QUADRAT, "run", "gosper-gun", "--rule", f"B3/S23:T{side},{side}", "-g", GUN_GENERATIONS)
        measure((*commands[str(side)], "-o", folder / "gun.mc"))
        if measure((sys.executable, "-c", CHECK_WRAPPED, side, GUN_GENERATIONS, folder / "gun.mc")).output != "1\n":
            sys.exit(f"on the torus of side {side}, the cells are not the plane's wrapped round")
    seconds = {name: median(runs).seconds for name, runs in interleaved(commands, repeats).items()}
    unit = seconds.pop("unit")
    print_heading(f"the gun to {GUN_GENERATIONS:,}", "s", f"units of {unit:.2f} s")
    for side, taken in seconds.items():
        print_row(f"torus of side {int(side):,}", f"{taken:.2f}", f"{taken / unit:.2f}")


def soups(folder: Path, repeats: int) -> None:
    print_heading(f"B34/S34 soup to {SOUP_GENERATIONS:,} on", "one thread s", "two threads s", "gain")
    for number, grid in enumerate(GRIDS):
        measure((sys.executable, "-c", WRITE_SOUP, grid, path := folder / "soup.rle"))
        run = (*QUADRAT, "run", path, "--json", "-g")
        if not number:
            # A rule's first long run compiles its kernel, which isn't counted.
            measure((*run, SOUP_GENERATIONS // 8))
        timed = {str(threads): (*run, SOUP_GENERATIONS, "--threads", threads) for threads in (1, 2)}
        runs = interleaved(timed, repeats)
        if len({result.population for results in runs.values() for result in results}) > 1:
            sys.exit(f"on {grid}, the population depends on the threads")
        one, two = (median(results).seconds for results in runs.values())
        print_row(grid, f"{one:.2f}", f"{two:.2f}", f"**{one / two:.2f}**")


def main() -> None:
    parts = {"guns": guns, "soups": soups}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="of guns and soups; by default both")
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    need_golly()
    print(f"{machine()}. Whole process, median of {arguments.repeats}.")
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.parts or parts:
            print()
            parts[part](Path(folder), arguments.repeats)


if __name__ == "__main__":
    main()
