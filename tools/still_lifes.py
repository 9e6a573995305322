"""The lists of Life's small still lifes that the searches work on."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import quadrat
from quadrat.synthesis.recipes.graph import still_population

MOST_CELLS = 16


@cache
def _listed(structure: str) -> list[str]:
    with TemporaryDirectory() as folder, quadrat.open_catalog(Path(folder, "new.db")) as catalog:
        # A new catalog has all the strict ones already.
        if structure == "pseudo":
            catalog.enumerate("still-life", cells=(1, MOST_CELLS), pseudo=True, workers=1)
        found = catalog.query(rule="Life", kind="still-life", structure=structure, population=f"1..{MOST_CELLS}")
    return sorted((str(entry.apgcode) for entry in found), key=lambda code: (still_population(code), code))


def codes(least: int, most: int, pseudo: bool = False) -> list[str]:
    """Return the apgcodes of the strict still lifes of so many cells, and with `pseudo`, then the pseudo ones too."""
    every = [*_listed("strict"), *(_listed("pseudo") if pseudo else ())]
    return [code for code in every if least <= still_population(code) <= most]
