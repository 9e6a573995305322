"""An entry as a small picture with a few facts."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

import quadrat
from quadrat.pictures import svg
from quadrat.pictures.glyphs import glyphs_for
from quadrat.properties import Entry
from quadrat.rules.rule import Rule
from quadrat.web import wording

# Finding the phase that a card counts means compiling its rule, so a page does it in only so many rules. Any other
# card says how many cells it shows.
_MOST_RULES, _MOST_PHASES, _MOST_CELLS = 4, 500, 5000


@dataclass(frozen=True)
class Card:
    entry: Entry
    picture: Markup
    facts: list[str]


@dataclass(frozen=True)
class Stamp:
    """One colouring of a shape, as a small card that leads to its recipe."""

    href: str
    picture: Markup
    colours: int
    period: int | None
    cost: int | None
    is_chosen: bool = False


def cards_of(
    rule_of: Callable[[Entry], Rule], entries: Iterable[Entry], sort: str = "", sources: Collection[str] | None = None
) -> list[Card]:
    """Return a card for each entry, with the fact that they are sorted by, and their counts in `sources`.

    An entry's population is its least, so that is the phase to draw. The one that is stored may be another.
    """
    cards, rules = [], set[Rule]()
    for entry in entries:
        facts, rule = wording.card_facts(entry, sort, sources), rule_of(entry)
        if entry.tree:
            cards.append(Card(entry, Markup('<img alt="" src="{}">').format(entry.tree.picture_address), facts))
            continue
        cells = tuple(svg.stored_cells(entry.rle or ""))
        is_other_phase = entry.period and 0 < len(cells) <= _MOST_CELLS and len(cells) != entry.population
        if is_other_phase and len(rules | {rule}) <= _MOST_RULES:
            rules.add(rule)
            cells = _counted_phase(entry.rle, rule, entry.population, entry.period) or cells
        if cells and len(cells) != entry.population:
            facts.append(f"{wording.number(len(cells))} in this phase")
        cards.append(Card(entry, Markup(svg.thumbnail_of(cells, glyphs_for(rule)) if cells else ""), facts))
    return cards


def thumbnail(pattern: "quadrat.Pattern") -> Markup:
    """Return a small picture of a pattern, as SVG."""
    return Markup(svg.thumbnail_of(list(pattern.cells()), glyphs_for(pattern.rule)))


@lru_cache(maxsize=1024)
def _counted_phase(rle: str, rule: Rule, population: int, period: int) -> tuple[tuple[int, int, int], ...] | None:
    """Return the cells of the first phase that has this population, if one does."""
    stored = quadrat.Pattern.from_cells(svg.stored_cells(rle), rule)
    counts = quadrat.populations(stored, min(period, _MOST_PHASES))
    return tuple(stored.advanced(counts.index(population)).cells()) if population in counts else None
