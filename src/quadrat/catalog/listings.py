"""Reading entries for a user. An object that has no name is shown with the one that it has in another rule."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadrat.catalog.results import Entries
from quadrat.errors import RuleError
from quadrat.properties import Entry
from quadrat.store import objects, queries, sources
from quadrat.store.database import Connection, Database
from quadrat.store.records import Record, StoredRule
from quadrat.store.selection import Sort

if TYPE_CHECKING:
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.rules.rule import Rule


class Statistics(dict[str, Any]):
    """A catalog's `objects`, `named`, `rules` and `sources`, as keys and as attributes, and its `path`."""

    def __init__(self, counts: Mapping[str, Any], path: Path) -> None:
        super().__init__(counts)
        self.path = path
        self.objects: int = counts["objects"]
        self.named: int = counts["named"]
        self.rules: dict[str, dict[str, int]] = counts["rules"]
        self.sources: dict[str, int] = counts["sources"]


def listed(connection: Connection, filters: Mapping[str, Any], sort: Sort, limit: int, offset: int) -> Entries:
    """Return the entries of a query."""
    records = numbered(connection, queries.numbers(connection, filters, sort, limit, offset))
    return Entries(records, sources.counting(connection, filters.get("source")))


def streamed(database: Database, filters: Mapping[str, Any], sort: Sort, limit: int, offset: int) -> Iterator[Entry]:
    """Return the entries of a query one by one. Only ids are held, and no transaction stays open between entries."""
    pages = objects.pages(database.read(queries.numbers, filters, sort, limit, offset))
    return (record.entry for page in pages for record in database.read(numbered, page))


def presented(database: Database, record: Record) -> Entry:
    return database.read(objects.with_borrowed_names, [record])[0].entry


def numbered(connection: Connection, numbers: Sequence[int]) -> list[Record]:
    """Return the records that have these ids, in the same order."""
    return objects.with_borrowed_names(connection, objects.numbered(connection, numbers))


@lru_cache(maxsize=256)
def rule_of(stored: StoredRule) -> "Rule":
    """Return a stored rule. Unlike `entries.rule_of`, this is at hand without the engine."""
    from quadrat.rules.lookup import defined_rule

    return defined_rule(stored.name, stored.definition)


def rule_called(database: Database, rule: "RuleSpec", rules: "Folders" = ()) -> "Rule":
    """Return a rule as `load_rule` finds it. One that is stored needs no file."""
    from quadrat.rules.lookup import load_rule

    try:
        return load_rule(rule, rules=rules)
    except RuleError:
        if isinstance(rule, str) and rule.isprintable():
            for stored in database.read(objects.stored_rules, rule).values():
                return rule_of(stored)
        raise
