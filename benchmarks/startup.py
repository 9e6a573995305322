"""Start-up against importing numpy, and the cost of rules that have never been run.

python benchmarks/startup.py [--repeats N] [--rules N]
"""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

from measure import HERE, QUADRAT, interleaved, machine, measure, median, need_golly, print_heading, print_row
from run import write_glider

# The transitions that a glider never meets, so it works in each of these rules.
_FREE_BIRTHS = {4: "aceijknqtwyz", 5: "aceijkqry", 6: "aceikn", 7: "ce"}
_FREE_SURVIVALS = {4: "aceijnqrtwyz", 5: "aceijknqry", 6: "aceikn", 7: "ce"}

IDENTIFY = """
import quadrat, sys
for rule in open(sys.argv[1]).read().split():
    found = quadrat.identify(quadrat.load("bo$2bo$3o!", rule=rule))
    assert found.apgcode == "xq4_153", rule
"""


def isotropic_rules(count: int) -> list[str]:
    draw, rules = random.Random(0), set[str]()

    def some(free: dict[int, str]) -> str:
        chosen = {digit: "".join(each for each in letters if draw.random() < 0.3) for digit, letters in free.items()}
        return "".join(f"{digit}{letters}" for digit, letters in chosen.items() if letters)

    while len(rules) < count:
        rules.add(f"B3{some(_FREE_BIRTHS)}/S23{some(_FREE_SURVIVALS)}")
    return sorted(rules)


def start_up(folder: Path, repeats: int) -> None:
    commands = {
        "import numpy": (sys.executable, "-c", "import numpy"),
        "quadrat run glider.rle -g 4": (*QUADRAT, "run", write_glider(folder), "-g", 4),
    }
    interleaved(commands, 1)
    runs = {name: median(results) for name, results in interleaved(commands, repeats).items()}
    print_heading("Command", "Seconds", "MB", "Times numpy's")
    for name, run in runs.items():
        print_row(
            name, f"{run.seconds:.3f}", f"{run.megabytes:.0f}", f"{run.seconds / runs['import numpy'].seconds:.2f}"
        )


def new_rules(folder: Path, count: int) -> None:
    listing, (first, *rules) = folder / "rules.txt", isotropic_rules(count + 1)
    command = (sys.executable, "-c", IDENTIFY, listing)
    # One other rule compiles what all of them share.
    listing.write_text(first)
    measure(command)
    before = len(list(folder.glob("kernel-*")))
    listing.write_text("\n".join(rules))
    seconds = measure(command).seconds
    measure((sys.executable, HERE / "make_soups.py", folder))
    unit = measure(("bgolly", "-a", "QuickLife", "-m", 131072, folder / "life-soup.rle")).seconds
    print_heading("New isotropic rules", "Seconds", f"Units of {unit:.2f} s", "Kernels compiled")
    print_row(f"{count:,}", f"{seconds:.2f}", f"{seconds / unit:.2f}", len(list(folder.glob("kernel-*"))) - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=31, help="starts of each command")
    parser.add_argument("--rules", type=int, default=1000, help="rules in which to load and identify a glider")
    arguments = parser.parse_args()
    need_golly()
    print(machine(), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        # No rule's kernel may be in the cache already.
        os.environ["QUADRAT_CACHE"] = scratch
        start_up(Path(scratch), arguments.repeats)
        print()
        new_rules(Path(scratch), arguments.rules)


if __name__ == "__main__":
    main()
