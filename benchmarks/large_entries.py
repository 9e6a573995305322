"""Put very large patterns into a catalog, and see that they come back whole through an export.

Each step is a whole process. Give patterns' files, or none for the Shield bug, Gemini, the Centipede Caterloopillar
and Golly's metapixel gun.
"""

import argparse
import json
import tempfile
from pathlib import Path

from measure import GOLLY, HERE, QUADRAT, machine, measure, print_heading, print_row

import quadrat

PUBLIC = HERE.parents[1] / "shared" / "public"
PATTERNS = (
    PUBLIC / "large/shieldbug.mc.gz",
    PUBLIC / "large/gemini.mc.gz",
    PUBLIC / "lifewiki-2024.zip!caterloopillar31c240.rle",
    GOLLY / "Patterns/HashLife/metapixel-p216-gun.mc.gz",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", type=Path, default=PATTERNS)
    paths = parser.parse_args().patterns
    with tempfile.TemporaryDirectory() as scratch:
        first, second, export = (Path(scratch, name) for name in ("first.db", "second.db", "export.jsonl.gz"))
        # This makes the catalogs and compiles what is used, which a user waits for only once.
        for catalog in (first, second):
            measure((*QUADRAT, "identify", "acorn", "--add", "--catalog", catalog))
        print(f"{machine()}.\n")
        print_heading("pattern", "cells", "kind", "nodes", "export, kB", "import, s", "look-up, s", "out, s", "in, s")
        for path in paths:
            imported = measure((*QUADRAT, "catalog", "import", path, "--catalog", first))
            shown = measure((*QUADRAT, "catalog", "show", path, "--json", "--catalog", first))
            entry = json.loads(shown.output)
            written = measure(
                (*QUADRAT, "catalog", "export", export, "--where", f"id={entry['id']}", "--catalog", first)
            )
            read = measure((*QUADRAT, "catalog", "import", export, "--catalog", second))
            original = quadrat.load(path)
            with quadrat.open_catalog(second) as opened:
                back = opened.load(opened.find(original))
            if back.shifted(*original.bbox[:2]) != original:
                raise SystemExit(f"{path} did not come back whole")
            sizes = f"{entry['tree']['nodes']:,}", f"{export.stat().st_size // 1000:,}"
            seconds = (f"{each.seconds:.1f}" for each in (imported, shown, written, read))
            print_row(path.name, f"{original.population:,}", entry["kind"], *sizes, *seconds)


if __name__ == "__main__":
    main()
