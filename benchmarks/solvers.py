"""`solve rule`, and `solve` in a box that is far larger than its answer.

With `--epe PROGRAM`, EnumPattEvo, built for INT, is timed on the same searches, and must list as many ranges.
A unit is bgolly's time on life-soup.
"""

import argparse
import contextlib
import itertools
import json
import re
import sys
import tempfile
from pathlib import Path

from measure import HERE, QUADRAT, Measurement, machine, measure, need_golly, print_heading, print_row

# The pattern, the side of the box and the longest period.
RULE_SEARCHES = [("obo!", 5, 10_000), ("3o$bo!", 6, 5)]
MOLD_SIDES = 6, 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epe", metavar="PROGRAM", type=lambda text: Path(text).resolve())
    parser.add_argument("--workers", type=int, default=1, help="EnumPattEvo has one thread")
    parser.add_argument("--quick", action="store_true", help="only the first search of each kind")
    arguments = parser.parse_args()
    need_golly()
    numbers, count = itertools.count(), 1 if arguments.quick else None
    # EnumPattEvo writes its list into the present folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):

        def solve(side: int, *words: object) -> Measurement:
            # A catalog remembers a search, so each run has a new one. Making it is not timed.
            catalog = "--catalog", f"{next(numbers)}.db"
            measure((*QUADRAT, "catalog", "stats", *catalog))
            how = "--rows", side, "--cols", side, "--workers", arguments.workers, "--json", *catalog
            return measure((*QUADRAT, "solve", *words, *how))

        # These compile what the timed runs need.
        solve(3, "rule", "o!")
        solve(8, "oscillator", "--period", 2)
        measure((sys.executable, HERE / "make_soups.py", folder))
        unit = measure(("bgolly", "-a", "QuickLife", "-m", 131072, "life-soup.rle")).seconds
        print(f"{machine()}. Whole processes, with --workers {arguments.workers}. A unit is {unit:.2f} s.\n")
        print_heading("search", "box", "finds", "seconds", "units", "EnumPattEvo", "ours / its")
        for pattern, side, period in RULE_SEARCHES[:count]:
            ours, theirs = solve(side, "rule", pattern, "--max-period", period), ("", "")
            finds = len(json.loads(ours.output)["finds"])
            if arguments.epe:
                peer = measure((arguments.epe, "-p", pattern, "-b", side, side, "-g", period))
                if re.findall(r"Solutions found: (\d+)", peer.output) != [str(finds)]:
                    sys.exit(f"we list {finds} ranges for {pattern}, but EnumPattEvo says: {peer.output[-200:]}")
                theirs = f"{peer.seconds:.2f}", f"{ours.seconds / peer.seconds:.2f}"
            times = f"{ours.seconds:.2f}", f"{ours.seconds / unit:.2f}"
            print_row(f"rules for `{pattern}` to period {period:,}", side, finds, *times, *theirs)
        for side in MOLD_SIDES[:count]:
            run = solve(side, "oscillator", "--period", 4, "--rule", "B36/S23")
            (find,) = json.loads(run.output)["finds"]
            times = f"{run.seconds:.2f}", f"{run.seconds / unit:.2f}"
            print_row("period 4 in B36/S23", side, find["name"] or find["apgcode"], *times, "", "")


if __name__ == "__main__":
    main()
