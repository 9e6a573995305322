"""The catalysts in one of CatForce's lists, with what the list knows of each. `formats.catforce` reads their cells.

A line is `cat RLE MAX-ACTIVE X Y ORIENTATIONS`, and then some attributes. Places are counted from its centre.
"""

import re
from collections.abc import Iterator

from quadrat.errors import quoted
from quadrat.formats import rle
from quadrat.formats.source import Source, lines_of
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern
from quadrat.search.catalyst.ingredients import Catalyst
from quadrat.search.catalyst.request import ORIENTATIONS

_MASKS = ("required", "antirequired", "forbidden", "locus")
# These, like `locus`, only make CatForce pass over some placements. They are all tried here.
_UNUSED_FLAGS = ("transparent", "must-include", "mustinclude", "check-recovery")
_MOST_FIXED = 4096


def read(text: str, source: Source) -> list[Catalyst]:
    catalysts = []
    for number, _, line in lines_of(text):
        keyword, *words = line.split()
        if keyword.lower() == "cat":
            catalysts.append(_catalyst(iter(words), source.after(number)))
    return catalysts


def _catalyst(words: Iterator[str], source: Source) -> Catalyst:
    runs, max_active = next(words, ""), _number(words, source)
    pattern, orientations = _placed(runs, words, source), next(words, "")[:1].lower()
    if orientations not in ORIENTATIONS:
        raise source.error(0, f"expected one of {' '.join(ORIENTATIONS)} for the catalyst's orientations")
    masks: dict[str, list[Pattern]] = {name: [] for name in _MASKS}
    sacrificial = False
    for word in map(str.lower, words):
        if word in masks:
            masks[word].append(_placed(next(words, ""), words, source))
        elif word == "sacrificial":
            sacrificial = True
        elif word not in _UNUSED_FLAGS:
            raise source.error(0, f"{quoted(word)} is not an attribute of a catalyst")
    fixed = masks["required"] + masks["antirequired"]
    if sum(mask.population for mask in fixed) > _MOST_FIXED:
        raise source.error(0, f"a catalyst may have up to {_MOST_FIXED:,} required and antirequired cells")
    return Catalyst(
        pattern,
        max_active=max_active,
        sacrificial=sacrificial,
        centre=(0, 0),
        orientations=orientations,
        fixed=tuple((x, y) for mask in fixed for x, y, _ in mask.cells()),
        forbidden=tuple(masks["forbidden"]),
    )


def _placed(runs: str, words: Iterator[str], source: Source) -> Pattern:
    """Return the cells of some runs, which need no closing mark, at the place that the next two words give."""
    x, y = _number(words, source), _number(words, source)
    return rle.from_runs(runs.removesuffix("!") + "!", source.rule(None), Notes(), source).shifted(x, y)


def _number(words: Iterator[str], source: Source) -> int:
    word = next(words, None)
    if word is None or not re.fullmatch("[+-]?[0-9]{1,9}", word):
        raise source.error(0, f"expected a number, but found {'the end of the line' if word is None else quoted(word)}")
    return int(word)
