"""The census's rate in apgsearch's unit, how it scales, and whether its shares are Catagolue's."""

import argparse
import itertools
import json
import math
import sys
import tempfile
from pathlib import Path

from measure import HERE, QUADRAT, Measurement, machine, measure, median, need_golly, print_heading, print_row

APGSEARCH = 18_000
"""Soups on one core in the time that bgolly takes on life-soup, as measured for apgsearch 5.2."""

# The commonest objects' shares of Catagolue's B3/S23/C1, from a backup of about 2016.
SHARES = {
    **{"xs4_33": 0.308876, "xp2_7": 0.286847, "xs6_696": 0.163687, "xq4_153": 0.0878161, "xs7_2596": 0.0482938},
    **{"xs5_253": 0.0446491, "xs6_356": 0.0307622, "xs4_252": 0.00972224, "xs8_6996": 0.00945651},
    **{"xs7_25ac": 0.00313176, "xp2_7e": 0.00218853, "xs12_g8o653z11": 0.00158887, "xp2_318c": 0.000684398},
    **{"xs6_25a4": 0.000657771, "xs14_g88m952z121": 0.000538099},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soups", type=int, default=200_000)
    count = parser.parse_args().soups
    need_golly()
    with tempfile.TemporaryDirectory() as folder:
        numbers = itertools.count()

        def census(rule: str, soups: int, workers: int) -> Measurement:
            options = "--rule", rule, "--soups", soups, "--workers", workers, "--seed", "k_test", "--json"
            return measure((*QUADRAT, "census", *options, "--catalog", Path(folder, f"{next(numbers)}.db")))

        measure((sys.executable, HERE / "make_soups.py", folder))
        for rule in ("Life", "QuadLife"):
            census(rule, 1, 1)
        runs, units = {}, []
        for key in (("Life", count, 1), ("Life", count, 2), ("QuadLife", count, 1), ("Life", count // 10, 1)):
            units.append(measure(("bgolly", "-a", "QuickLife", "-m", 131072, Path(folder, "life-soup.rle"))))
            runs[key] = census(*key)
    unit, results = median(units).seconds, {key: json.loads(run.output) for key, run in runs.items()}
    rates = {key: key[1] / result["search_seconds"] for key, result in results.items()}
    print(f"{machine()}. bgolly takes {unit:.2f} s on life-soup.\n")
    print_heading("rule", "soups", "workers", "soups / s", "/ Life on one", "for each core / apgsearch", "MB")
    for (rule, soups, workers), rate in rates.items():
        ratios = f"{rate / rates['Life', count, 1]:.2f}", f"{rate / workers * unit / APGSEARCH:.2f}"
        print_row(rule, f"{soups:,}", workers, f"{rate:,.0f}", *ratios, f"{runs[rule, soups, workers].megabytes:.0f}")
    counts = results["Life", count, 1]["census"]
    if counts != results["Life", count, 2]["census"]:
        sys.exit("one worker and two disagree")
    total = sum(counts.values())
    errors = {code: (counts[code] - total * share) / math.sqrt(total * share) for code, share in SHARES.items()}
    print(f"\n{total / count:.3f} objects a soup. Counts less Catagolue's, in Poisson errors, which ignore clumping:")
    print(", ".join(f"{code} {error:+.1f}" for code, error in errors.items()))


if __name__ == "__main__":
    main()
