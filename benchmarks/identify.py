"""Time `when` and `identify` as whole processes, in units of bgolly's time on life-soup, and check their answers."""

import argparse
import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

from measure import GOLLY, HERE, QUADRAT, machine, measure, need_golly, print_heading, print_row

LARGE = HERE.parents[1] / "shared" / "public" / "large"
DEMONOID = LARGE / "0hd-demonoid-p438852.mc.gz"
FAR = 10**15
# Each has the generation that it must give.
QUESTIONS = (
    ("acorn", "--population-above", 1000, 4401),
    ("gosper-gun", "--population-above", 10_000, 59_648),
    ("gosper-gun", "--population-above", 10**12, 5_999_999_999_648),
    ("gosper-gun", "--alive", "1000,980,10,20", 3930),
    ("gosper-gun", "--alive", f"{1000 + FAR},{980 + FAR},10,20", 3930 + 4 * FAR),
)
BREEDER_UNITS, BREEDERS_WANTED = 2, 11


def verdict(is_right: bool, is_quick: bool) -> str:
    return "WRONG" if not is_right else "yes" if is_quick else "NO"


def questions(unit: float, _: Path) -> None:
    print_heading("when", "generation", "s", "units", "under 1 unit")
    for pattern, option, value, expected in QUESTIONS:
        command = (*QUADRAT, "when", pattern, option, value, "--json")
        # The first run compiles what is used, which a user waits for only once.
        measure(command)
        run = measure(command)
        found, units = json.loads(run.output)["generation"], run.seconds / unit
        figures = f"{found:,}" if found else "none", f"{run.seconds:.2f}", f"{units:.2f}"
        print_row(f"{pattern} {option} {value}", *figures, verdict(found == expected, units < 1))


def ships(unit: float, scratch: Path) -> None:
    unhinted = scratch / "demonoid-with-no-hint.mc"
    lines = gzip.decompress(DEMONOID.read_bytes()).decode().splitlines(keepends=True)
    unhinted.write_text("".join(line for line in lines if not line.startswith("#C")))
    # Each has its period, and the units that it may take; or None where it may take three times one jump.
    cases = (
        (DEMONOID, 438_852, 2),
        (unhinted, 438_852, 10),
        (LARGE / "waterbear.mc.gz", 158, 1),
        (LARGE / "half-baked-knightship.mc.gz", 2_621_440, None),
        (LARGE / "loopship2000260c40007022.mc.gz", 40_007_022, None),
    )
    # This compiles StreamLife.
    measure((*QUADRAT, "identify", DEMONOID))
    print_heading("identify", "kind", "period", "s", "units", "aim", "met")
    for path, period, units in cases:
        run = measure((*QUADRAT, "identify", path, "--json"))
        found = json.loads(run.output)
        if units:
            allowed, aim = units * unit, f"{units} unit{'s' * (units > 1)}"
        else:
            jump = measure((*QUADRAT, "run", path, "-g", period)).seconds
            allowed, aim = 3 * jump, f"3 jumps of {jump:.2f} s"
        figures = f"{found['period'] or 0:,}", f"{run.seconds:.2f}", f"{run.seconds / unit:.2f}"
        is_right = (found["kind"], found["period"]) == ("spaceship", period)
        print_row(path.name, found["kind"], *figures, aim, verdict(is_right, run.seconds <= allowed))


def breeders(unit: float, _: Path) -> None:
    paths, count = sorted((GOLLY / "Patterns/Life/Breeders").iterdir()), 0
    print_heading("breeder", "kind", "degree", "s", "units")
    for path in paths:
        run = measure((*QUADRAT, "identify", path, "--json"), timeout=BREEDER_UNITS * unit)
        found = json.loads(run.output) if run.finished else {"kind": "stopped", "growth": None}
        degree = (found["growth"] or {}).get("degree", "")
        count += degree == 2
        print_row(path.name, found["kind"], degree, f"{run.seconds:.2f}", f"{run.seconds / unit:.2f}")
    print(f"\n{count} of {len(paths)} have degree 2 within {BREEDER_UNITS} units. The aim is {BREEDERS_WANTED}.")


def main() -> None:
    tables = {"when": questions, "ships": ships, "breeders": breeders}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables, help="show just this table")
    parser.add_argument("--unit", type=float, help="the seconds in a unit, if they are known")
    arguments = parser.parse_args()
    need_golly()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(QUADRAT_MEMO="off", QUADRAT_CATALOG=str(Path(scratch, "none.db")))
        if not (unit := arguments.unit):
            measure((sys.executable, HERE / "make_soups.py", scratch))
            unit = measure(("bgolly", "-a", "QuickLife", "-m", 131072, Path(scratch, "life-soup.rle"))).seconds
        measure((*QUADRAT, "identify", "gosper-gun"))
        print(f"{machine()}. A unit is {unit:.2f} s.")
        for name, table in tables.items():
            if arguments.only in (None, name):
                print()
                table(unit, Path(scratch))


if __name__ == "__main__":
    main()
