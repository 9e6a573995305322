"""Finding entries by key, name or apgcode: in a catalog, or in the starter one where there is no file yet."""

import difflib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from quadrat import files
from quadrat.catalog import starter
from quadrat.properties import Properties
from quadrat.store import classes, objects, rule_ranges
from quadrat.store.database import Database
from quadrat.store.objects import folded
from quadrat.store.records import Record

if TYPE_CHECKING:
    from quadrat.rules.rule import Rule

_SUGGESTIONS = 3
_NEARLY_TOO_LARGE = 50_000


class Lookup(ABC):
    """Somewhere to look entries up."""

    @abstractmethod
    def matching(self, digest: str, **values: Any) -> list[Record]:
        """Return the records in one rule that have these values, such as a key."""

    @abstractmethod
    def large(self, digest: str) -> list[Record]:
        """Return the records in one rule that are too large to list, or may be so in another phase."""

    @abstractmethod
    def called(self, name: str) -> list[Record]:
        """Return the records that have just this name or alias. Plain shapes come first, and then the oldest."""

    @abstractmethod
    def coded(self, code: str) -> list[Record]:
        """Return the records that have this apgcode, in any rule."""

    @abstractmethod
    def numbered(self, number: int) -> Record | None:
        """Return the record that has this id."""

    @abstractmethod
    def names(self) -> Iterable[str]:
        """Return every name and alias."""

    @abstractmethod
    def class_size(self, digest: str, period: int, structure: str, population: int) -> int | None:
        """Return how many such objects a rule has, if every one of them is here."""

    def named(self, text: str, rule: "Rule | None" = None) -> Record | None:
        """Return the record with a name, an alias or `id:N`.

        With a rule, a name means that rule's object. Failing that, it means an object of another rule that works in it.
        """
        if number := re.fullmatch(r"(?i)id:\s*([0-9]{1,18})", text.strip()):
            return self.numbered(int(number[1]))
        called = self.called(files.plain_text(text))
        if rule is None:
            return min(called, key=lambda record: record.rule.name != "B3/S23", default=None)
        own = [record for record in called if record.rule.digest == rule.digest]
        return next(iter(own or [record for record in called if rule_ranges.works_in(record.entry, rule.name)]), None)

    def similar_names(self, text: str) -> list[str]:
        """Return a few names that are nearly this one, or that hold it."""
        wanted, spellings = folded(text[:200]), dict[str, str]()
        for name in self.names():
            spellings.setdefault(folded(name), name)
        close = difflib.get_close_matches(wanted, spellings, _SUGGESTIONS, cutoff=0.75)
        holding = sorted((each for each in spellings if wanted in each), key=len) if len(wanted) > 2 else []
        return [spellings[each] for each in dict.fromkeys(close + holding)][:_SUGGESTIONS]

    def elsewhere(self, found: Properties) -> list[Record]:
        """Return the same object in other rules: it has the same apgcode, and one's range holds the other's rule."""
        if not found.apgcode or not found.min_rule:
            return []
        others = (record for record in self.coded(found.apgcode) if record.rule.name != found.rule)
        return [record for record in others if rule_ranges.are_alike(record.entry, found)]


class Stored(Lookup):
    """The entries of a catalog's file."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def matching(self, digest: str, **values: Any) -> list[Record]:
        return self._database.read(objects.matching, digest, **values)

    def large(self, digest: str) -> list[Record]:
        return self._database.read(objects.large, digest, _NEARLY_TOO_LARGE)

    def called(self, name: str) -> list[Record]:
        return self._database.read(objects.called, name)

    def coded(self, code: str) -> list[Record]:
        return self._database.read(objects.coded, code)

    def numbered(self, number: int) -> Record | None:
        return next(iter(self._database.read(objects.numbered, [number])), None)

    def names(self) -> list[str]:
        return self._database.read(objects.all_names)

    def class_size(self, digest: str, period: int, structure: str, population: int) -> int | None:
        found = self._database.read(classes.if_complete, digest, period, structure, population)
        return found.count if found else None


class Starter(Lookup):
    """The starter's entries, as a new catalog would have them but for their ids. No file is made."""

    def matching(self, digest: str, **values: Any) -> list[Record]:
        # Every entry of the starter catalog can be found by its key.
        return [record for record in self._having("key", values.get("key")) if record.rule.digest == digest]

    def large(self, digest: str) -> list[Record]:
        return []

    def called(self, name: str) -> list[Record]:
        found = [record for record in starter.records('"names":') if folded(name) in map(folded, record.entry.names)]
        return sorted(map(self._with_cost, found), key=lambda record: record.entry.shape is not None)

    def coded(self, code: str) -> list[Record]:
        return list(self._having("apgcode", code))

    def numbered(self, number: int) -> Record | None:
        # A new catalog has the export's entries, then the enumerated ones, and then those that only steps need.
        exported, small = list(starter.records()), starter.enumerated()
        if 0 < number <= len(exported):
            return self._with_cost(exported[number - 1])
        if 0 < number - len(exported) <= len(small):
            return self._with_cost(small.record(number - len(exported) - 1))
        further = starter.shipped_steps().records('"origins":')
        return dict(enumerate(further, len(exported) + len(small) + 1)).get(number)

    def names(self) -> Iterable[str]:
        return (name for record in starter.records('"names":') for name in record.entry.names)

    def class_size(self, digest: str, period: int, structure: str, population: int) -> int | None:
        small = starter.enumerated()
        sizes = {
            (small.rule.digest, each.period, each.structure, each.population): each.count for each in small.classes
        }
        return sizes.get((digest, period, structure, population))

    # A loop over rules asks for the same objects again and again, and each search reads every line.
    @classmethod
    @lru_cache(maxsize=1024)
    def _having(cls, name: str, value: str | None) -> tuple[Record, ...]:
        if value is None:
            return ()
        text = f'"{name}":"{value}"'
        further = (record for record in starter.shipped_steps().records(text) if record.entry.origins)
        return *map(cls._with_cost, [*starter.records(text), *starter.enumerated().having(value)]), *further

    @staticmethod
    def _with_cost(record: Record) -> Record:
        for priced in starter.shipped_steps().records(f'"key":"{record.key}"'):
            if priced.rule == record.rule:
                return record.with_entry(cost=priced.entry.cost)
        return record
