"""Collections with one ship or oscillator on each line, and a rule for each.

The 5S project (Smallest Spaceships Supporting Specific Speeds) has `population, rule, dx, dy, period, RLE`.
David Eppstein's glider database has `name:discoverer:min rule:max rule:period:dx:dy:width:height:RLE`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from quadrat import files
from quadrat.errors import quoted
from quadrat.formats import rle
from quadrat.formats.source import LazyPattern, NoteReader, Source, lines_of
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.rule import Rule

_NUMBER = r" *(-?[0-9]{1,18}) *"
_CELLS = r" *([0-9a-zA-X.$]++!?)\s*"
# A rule of a larger range has commas of its own.
_SMALLEST = re.compile(rf"{_NUMBER}, *([^\s,]\S{{0,999}}?) *,{_NUMBER},{_NUMBER},{_NUMBER},{_CELLS}")
# A period such as 4/2 says that the ship is its own mirror image half-way.
_DATABASE = re.compile(
    rf"(.{{0,500}}?):([^:]*+):([^:]++):([^:]++): *([0-9]{{1,18}})(?:/[0-9]+)? *"
    rf":{_NUMBER}:{_NUMBER}:{_NUMBER}:{_NUMBER}:{_CELLS}"
)


class Ship(NamedTuple):
    runs: str
    rule: Rule
    period: int
    """As the list states it."""
    notes: Notes


@dataclass(frozen=True)
class ShipReading:
    """A reading that can also give its ship as plain data. Each may be in a new rule, which a Pattern would compile."""

    line: str
    source: Source

    def __call__(self) -> Pattern:
        ship = self.ship()
        with files.naming(self.source.name):
            return rle.from_runs(ship.runs, ship.rule, ship.notes, self.source)

    def ship(self) -> Ship:
        with files.naming(self.source.name):
            return _ship(self.line, self.source)


def is_entry(line: str) -> bool:
    return bool(_SMALLEST.fullmatch(line) or (line.count(":") >= 9 and _DATABASE.fullmatch(line)))


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    """Yield the ship on each line. A title above the first entry is passed over."""
    has_begun = False
    for number, _, line in lines_of(text):
        has_begun = has_begun or is_entry(line.strip())
        # An entry of the database may have a name such as #3.
        if has_begun and (not line.lstrip().startswith("#") or is_entry(line)):
            yield ShipReading(line.strip(), source.after(number))


def _ship(line: str, source: Source) -> Ship:
    notes = NoteReader()
    if smallest := _SMALLEST.fullmatch(line):
        _, rule, dx, dy, period, cells = smallest.groups()
    elif entry := _DATABASE.fullmatch(line):
        name, discoverer, rule, widest_rule, period, dx, dy, _, _, cells = entry.groups()
        notes.labelled(f"Name: {name}")
        notes.labelled(f"Author: {discoverer}")
        notes.comment(f"Works from {rule.strip()} to {widest_rule.strip()}.")
    else:
        raise source.error(0, f"expected a ship, laid out like the first, but found {quoted(line)}")
    notes.comment(f"Period {period}, moving by ({dx}, {dy})." if int(dx) or int(dy) else f"Period {period}.")
    return Ship(cells, source.rule(rule.strip()), int(period), notes.notes().tidied())
