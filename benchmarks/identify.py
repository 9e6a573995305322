"""Identify the community's large spaceships and Golly's breeders, in units of bgolly's time on life-soup."""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from measure import GOLLY, HERE, QUADRAT, machine, measure, need_golly, print_heading, print_row

LARGE = HERE.parents[1] / "shared" / "public" / "large"
DEMONOID = LARGE / "0hd-demonoid-p438852.mc.gz"
SHIPS = ("waterbear", "half-baked-knightship", "loopship2000260c40007022")


def main() -> None:
    need_golly()
    with tempfile.TemporaryDirectory() as scratch:
        measure((sys.executable, HERE / "make_soups.py", scratch))
        unit = measure(("bgolly", "-a", "QuickLife", "-m", 131072, Path(scratch, "life-soup.rle"))).seconds
        unhinted = Path(scratch, "demonoid-with-no-hint.mc")
        lines = gzip.decompress(DEMONOID.read_bytes()).decode().splitlines(keepends=True)
        unhinted.write_text("".join(line for line in lines if not line.startswith("#C")))
        paths = [DEMONOID, unhinted, *(LARGE / f"{name}.mc.gz" for name in SHIPS)]
        paths += sorted((GOLLY / "Patterns/Life/Breeders").iterdir())
        # This compiles what is used, which a user waits for only once.
        identify = (*QUADRAT, "identify", "--json", "--catalog", Path(scratch, "none.db"))
        measure((*identify, DEMONOID))
        print(f"{machine()}. A unit is {unit:.2f} s.\n")
        print_heading("pattern", "kind", "period", "degree", "s", "units", "s for one jump of the period")
        for path in paths:
            run = measure((*identify, path))
            found = json.loads(run.output)
            period, degree, jump = found["period"], (found["growth"] or {}).get("degree", ""), ""
            if period:
                jump = f"{measure((*QUADRAT, 'run', path, '-g', period)).seconds:.1f}"
            seconds = f"{run.seconds:.1f}", f"{run.seconds / unit:.1f}"
            print_row(path.name, found["kind"], f"{period:,}" if period else "", degree, *seconds, jump)


if __name__ == "__main__":
    main()
