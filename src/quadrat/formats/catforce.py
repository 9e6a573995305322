"""CatForce's lists of catalysts and its input files, in which each line is a keyword and its values.

Only the RLE that follows `cat` or `pat` is a pattern. The others, such as those after `required`, `forbidden` or
`filter`, are masks: they say which cells to watch.
"""

import re
from collections.abc import Iterator
from functools import partial

from quadrat.formats import rle
from quadrat.formats.source import LazyPattern, Source, lines_of
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern

SIGNATURE = re.compile(r"(?im)^[ \t]*cat[ \t]+[0-9bo$]++!?(?:[ \t]+-?[0-9]+){3}")


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    for number, _, line in lines_of(text):
        keyword, *values = line.split(None, 2)
        if keyword.lower() in ("cat", "pat") and values:
            yield partial(_read_one, values[0], source.after(number))


def _read_one(runs: str, source: Source) -> Pattern:
    # CatForce needs no closing mark.
    return rle.from_runs(runs.removesuffix("!") + "!", source.rule(None), Notes(), source)
