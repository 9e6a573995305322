"""The census's rate for each core against apgsearch's, how it scales, and whether its counts are right.

Give --apgsearch the path of an apgluxe that was built for b3s23 and C1. It is run in its testing mode with no
verifications, in which it uploads nothing. Without one, only Quadrat's rates are given.

The census of a file of collisions is then timed as a whole process, in units of bgolly's time on life-soup.
"""

import argparse
import contextlib
import itertools
import json
import math
import re
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import HERE, QUADRAT, machine, measure, need_golly, print_heading, print_row

SEED = "k_test"
COLLISIONS = HERE.parents[1] / "shared/public/glider-collisions/beehive-3G.txt"

# The commonest objects' shares of Catagolue's B3/S23/C1, from a backup of about 2016.
SHARES = {
    **{"xs4_33": 0.308876, "xp2_7": 0.286847, "xs6_696": 0.163687, "xq4_153": 0.0878161, "xs7_2596": 0.0482938},
    **{"xs5_253": 0.0446491, "xs6_356": 0.0307622, "xs4_252": 0.00972224, "xs8_6996": 0.00945651},
    **{"xs7_25ac": 0.00313176, "xp2_7e": 0.00218853, "xs12_g8o653z11": 0.00158887, "xp2_318c": 0.000684398},
    **{"xs6_25a4": 0.000657771, "xs14_g88m952z121": 0.000538099},
}


def apgsearch(path: Path, soups: int) -> tuple[float, dict[str, int]]:
    """The rate that it reports for one thread, and its census. It leaves a log in the present folder."""
    options = "-n", soups, "-s", SEED, "-p", 1, "-i", 1, "-v", 0, "-t", 1, "-L", 1
    output = measure((path, *options)).output
    rates = re.findall(r"b3s23/C1: .* ([0-9.]+) overall", output)
    if not rates:
        sys.exit(f"{path} is not an apgluxe for b3s23 and C1")
    table = max(Path().glob("log.*.txt")).read_text().partition("@CENSUS TABLE")[2].partition("@")[0]
    return float(rates[-1]), {code: int(count) for code, count in map(str.split, table.strip().splitlines())}


def compare(peer: Path | None, count: int) -> None:
    numbers = itertools.count()

    def census(rule: str, soups: int, workers: int) -> dict[str, Any]:
        options = "--rule", rule, "--soups", soups, "--workers", workers, "--seed", SEED, "--json"
        run = measure((*QUADRAT, "census", *options, "--catalog", f"{next(numbers)}.db"))
        return {**json.loads(run.output), "megabytes": run.megabytes}

    # The first runs compile.
    for rule in ("Life", "QuadLife"):
        census(rule, 1, 1)
    few = count // 4
    results, peer_rates, peer_counts = {}, [], None
    for key in (("Life", count, 1), ("QuadLife", count, 1), ("Life", count, 2), ("Life", few, 1)):
        if key[1] == count and peer:
            rate, peer_counts = apgsearch(peer, few)
            peer_rates.append(rate)
        results[key] = census(*key)

    peer_rate = statistics.median(peer_rates) if peer else None
    said = (
        f"apgsearch does {peer_rate:,.0f} soups of Life a second on one core" if peer_rate else "apgsearch was not run"
    )
    print(f"{machine()}. {said}.\n")
    print_heading("rule", "soups", "workers", "soups / s", "for each core / apgsearch", "MB")
    for (rule, soups, workers), result in results.items():
        rate = soups / result["search_seconds"]
        ratio = f"{rate / workers / peer_rate:.2f}" if peer_rate else ""
        print_row(rule, f"{soups:,}", workers, f"{rate:,.0f}", ratio, f"{result['megabytes']:.0f}")

    counts = results["Life", count, 1]["census"]
    if counts != results["Life", count, 2]["census"]:
        sys.exit("one worker and two disagree")
    if peer_counts:
        ours = results["Life", few, 1]["census"]
        odd = sorted(code for code in {*ours, *peer_counts} if ours.get(code) != peer_counts.get(code))
        print(f"\nOf {len(ours)} objects in {few:,} soups, apgsearch counts {len(odd)} otherwise.", *odd[:10])
    total = sum(counts.values())
    errors = {code: (counts[code] - total * share) / math.sqrt(total * share) for code, share in SHARES.items()}
    print(f"\n{total / count:.3f} objects a soup. Counts less Catagolue's, in Poisson errors, which ignore clumping:")
    print(", ".join(f"{code} {error:+.1f}" for code, error in errors.items()))


def time_collisions(path: Path) -> None:
    need_golly()
    measure((sys.executable, HERE / "make_soups.py", "."))
    unit = measure(("bgolly", "-a", "QuickLife", "-m", 131072, "life-soup.rle")).seconds
    print()
    print_heading(path.name, "patterns", "objects", "s", f"units of {unit:.2f} s")
    for title, catalog in (("a new catalog", "patterns.db"), ("one that exists", "0.db")):
        run = measure((*QUADRAT, "census", "--patterns", path, "--json", "--catalog", catalog))
        result = json.loads(run.output)
        objects = ", ".join(f"{count:,} {code}" for code, count in result["census"].items())
        print_row(f"in {title}", f"{result['soups']:,}", objects, f"{run.seconds:.2f}", f"{run.seconds / unit:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soups", type=int, default=200_000)
    parser.add_argument("--apgsearch", type=Path, metavar="PATH")
    parser.add_argument("--patterns", type=Path, default=COLLISIONS, metavar="FILE")
    arguments = parser.parse_args()
    peer = arguments.apgsearch and arguments.apgsearch.resolve()
    patterns = arguments.patterns.resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        compare(peer, arguments.soups)
        if patterns.exists():
            time_collisions(patterns)


if __name__ == "__main__":
    main()
