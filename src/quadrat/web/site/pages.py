"""A site's pages, made from the templates that a server uses."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import quadrat
from quadrat.api.catalog import Catalog
from quadrat.pictures.images import base64_png
from quadrat.properties import Entry, frequency
from quadrat.rules.rule import Rule, automaton_of, file_text_of
from quadrat.web import cards, scripts, wording
from quadrat.web.addresses import Addresses, holding, with_query
from quadrat.web.limits import PAGE
from quadrat.web.rendering import html_of
from quadrat.web.site import data
from quadrat.web.site.recipes import MOST_CELLS_BY_COLOURS, EntryRecipes

File = tuple[str, str]
"""A path within the site, and its text."""

# The gallery loads its cards from scripts that each have a run of so many ids, so a new entry changes only one.
_IDS_TO_A_SCRIPT = 100
_PICTURE_SIZE = 1000


class SiteAddresses(Addresses):
    """The addresses on a site that has the entries with some `ids`, as seen from a page whose way up is `root`."""

    live = False
    menu = ()

    def __init__(self, root: str, ids: Collection[int]) -> None:
        self.root, self.home, self._ids = root, f"{root}index.html", ids

    def static(self, name: str) -> str:
        return f"{self.root}static/{name}"

    def gallery(self, **filters: object) -> str:
        return with_query(self.home, filters)

    def entry(self, number: int) -> str | None:
        return f"{self.root}objects/{number}.html" if number in self._ids else None


def static_files() -> Iterator[File]:
    """Yield the styles and the script, which are the same for every site."""
    for name in ("icon.svg", "style.css", "viewer/viewer.css"):
        yield f"static/{name}", (scripts.STATIC / name).read_text(encoding="utf-8")
    modules = scripts.joined("page.js", "site/simulator.js", "site/link.js", "site/gallery.js", "site/site.js")
    yield "static/site.js", f'"use strict";\n{{\n{modules}}}\n'


class SitePages:
    """Makes the files of a site that has some of a catalog's entries."""

    def __init__(self, catalog: Catalog, entries: Sequence[Entry]) -> None:
        self._catalog, ids = catalog, {entry.id for entry in entries}
        self._from_root, self._from_objects = SiteAddresses("", ids), SiteAddresses("../", ids)
        self._rules = {entry.id: catalog.rule_of(entry) for entry in entries}
        self._entries = sorted(entries, key=lambda entry: entry.id)
        every = cards.cards_of(lambda entry: self._rules[entry.id], self._entries, "cost,occurrences")
        self._cards = {card.entry.id: card for card in every}
        self._sizes, self._shown_rules = wording.class_sizes(catalog), dict[str, Rule]()
        # Immigration and QuadLife may hold the same colouring, and one of them is enough.
        self._colourings: dict[tuple[str, str | None], dict[str | None, Entry]] = defaultdict(dict)
        for entry in sorted(entries, key=lambda entry: (entry.colours or 0, entry.cost is None, entry.cost, entry.id)):
            if entry.shape and entry.apgcode and entry.rle:
                self._colourings[self._shape_of(entry)].setdefault(entry.colouring, entry)

    def colours_wanted(self, entry: Entry) -> list[int]:
        """Return the numbers of colours in which a plain entry needs a recipe, since no entry of the site has one."""
        if entry.shape or not entry.cost:
            return []
        built = {each.colours for each in self._colourings[self._shape_of(entry)].values() if each.cost}
        small = [colours for colours, most in MOST_CELLS_BY_COLOURS.items() if (entry.population or 0) <= most]
        return [colours for colours in small if colours not in built]

    def of_entry(self, entry: Entry, recipes: EntryRecipes) -> Iterator[File]:
        """Yield an entry's page, one for each colouring that it has a recipe in, and the file of any tree."""
        rule, downloads = self._rules[entry.id], {}
        if entry.rle:
            # The stored RLE lacks only the notes and a rule's file. Most entries have neither, and need no engine.
            is_whole = not (entry.name or entry.discoverer or entry.year or file_text_of(rule))
            downloads["RLE"] = holding(f"{entry.rle}\n" if is_whole else quadrat.dumps(self._catalog.load(entry)))
        picture = None
        if entry.tree:
            pattern, downloads["macrocell"] = self._catalog.load(entry), wording.file_name(entry, "macrocell")
            picture = replace(entry.tree, picture=base64_png(pattern, _PICTURE_SIZE)).picture_address
            yield f"objects/{downloads['macrocell']}", quadrat.dumps(pattern, format="macrocell")
        if entry.apgcode:
            downloads["apgcode"] = holding(wording.apgcode_text(entry))
        values = {
            "entry": entry,
            "one_of": self._sizes.get(wording.class_of(entry)),
            "source": entry.rle and {"text": entry.rle, "rule": rule.digest},
            "picture": picture,
            "downloads": downloads,
            "links": wording.links_of(entry, rule, self._catalog),
        }
        stamps = self._stamps(entry, recipes)
        pages = {f"{entry.id}.html": (None, recipes.own)}
        pages |= {f"{entry.id}-{colours}.html": both for colours, both in recipes.in_colour.items()}  # type: ignore[misc]
        for name, (colouring, shown) in pages.items():
            rules = [rule, *(recipe.steps[0].pattern.rule for recipe in shown.known)]
            marked = [replace(stamp, is_chosen=stamp.href == f"{name}#recipes") for stamp in stamps]
            text = self._page(rules, colouring=colouring, recipes=shown, stamps=marked, **values)
            yield f"objects/{name}", text

    def of_rules(self) -> Iterator[File]:
        """Yield a script for each rule that the pages made so far have a viewer in."""
        for digest, rule in self._shown_rules.items():
            yield f"data/{digest}.js", data.script_of(digest, data.rule_data(rule))

    def of_gallery(self) -> Iterator[File]:
        """Yield the gallery's cards, its index, and its page, which shows the commonest even without a script."""
        every = list(self._cards.values())
        for number, some in groupby(every, lambda card: card.entry.id // _IDS_TO_A_SCRIPT):
            marked_up = {card.entry.id: html_of("card.html", self._from_root, each=card) for card in some}
            yield f"data/cards-{number}.js", data.script_of(f"cards-{number}", marked_up)
        settings = {"toAPage": PAGE, "idsToAScript": _IDS_TO_A_SCRIPT}
        yield "data/index.js", data.script_of("index", {"fields": data.index_of(self._entries), **settings})
        values = {
            "cards": sorted(every, key=lambda card: -(frequency(card.entry.occurrences) or 0))[:PAGE],
            "total": len(every),
            "rules": wording.in_menu_order({entry.rule for entry in self._entries}),
            "scripts": ["data/index.js", "static/site.js"],
        }
        yield "index.html", html_of("gallery.html", self._from_root, asked={}, page=0, pages=0, **values)

    def _page(self, rules: list[Rule], **values: Any) -> str:
        needed = {rule.digest: rule for rule in rules}
        self._shown_rules |= needed
        loaded = [*(f"../data/{digest}.js" for digest in needed), "../static/site.js"]
        return html_of("entry.html", self._from_objects, scripts=loaded, **values)

    def _stamps(self, entry: Entry, recipes: EntryRecipes) -> list[cards.Stamp]:
        stamps = []
        for other in self._colourings[self._shape_of(entry)].values():
            picture = self._cards[other.id].picture
            stamps.append(
                cards.Stamp(f"{other.id}.html#recipes", picture, other.colours or 1, other.period, other.cost)
            )
        for colours, (pattern, shown) in recipes.in_colour.items():
            href = f"{entry.id}-{colours}.html#recipes"
            stamps.append(cards.Stamp(href, cards.thumbnail(pattern), colours, None, shown.known[0].cost))
        return sorted(stamps, key=lambda stamp: stamp.colours)

    def _shape_of(self, entry: Entry) -> tuple[str, str | None]:
        """Return what a plain object and its colourings have in common: a two-state rule's digest and an apgcode."""
        automaton = automaton_of(self._rules[entry.id])
        return (automaton.uncoloured or automaton).digest, entry.shape or entry.apgcode
