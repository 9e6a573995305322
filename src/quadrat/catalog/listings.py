"""Reading entries for a user. An object that has no name is shown with the one that it has in another rule."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadrat.catalog.notebook import Entries
from quadrat.errors import RuleError
from quadrat.properties import Entry
from quadrat.store import objects, queries
from quadrat.store.database import Connection, Database
from quadrat.store.records import Record

if TYPE_CHECKING:
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.rules.rule import Rule

Sort = str | Iterable[str] | None


class Statistics(dict[str, Any]):
    """A catalog's `objects`, `named`, `rules` and `sources`, as keys and as attributes, and its `path`."""

    def __init__(self, counts: Mapping[str, Any], path: Path) -> None:
        super().__init__(counts)
        self.path = path
        self.objects: int = counts["objects"]
        self.named: int = counts["named"]
        self.rules: dict[str, dict[str, int]] = counts["rules"]
        self.sources: dict[str, int] = counts["sources"]


def listed(database: Database, filters: Mapping[str, Any], sort: Sort, limit: int, offset: int) -> list[Entry]:
    def read(connection: Connection) -> list[Record]:
        records = objects.read(connection, queries.page(connection, filters, sort, limit, offset))
        return objects.with_borrowed_names(connection, list(records))

    return Entries(database.read(read))


def streamed(database: Database, filters: Mapping[str, Any], sort: Sort, limit: int, offset: int) -> Iterator[Entry]:
    """Only the ids are held, and no transaction stays open while the caller has an entry."""
    pages = objects.pages(database.read(queries.numbers, filters, sort, limit, offset))
    return (record.entry for page in pages for record in database.read(_named, page))


def presented(database: Database, record: Record) -> Entry:
    return database.read(objects.with_borrowed_names, [record])[0].entry


def _named(connection: Connection, numbers: Sequence[int]) -> list[Record]:
    return objects.with_borrowed_names(connection, objects.numbered(connection, numbers))


def rule_called(database: Database, rule: "RuleSpec", rules: "Folders" = ()) -> "Rule":
    """A rule as `load_rule` finds it. One that is stored needs no file."""
    from quadrat.rules.lookup import defined_rule, load_rule

    try:
        return load_rule(rule, rules=rules)
    except RuleError:
        if isinstance(rule, str) and rule.isprintable():
            for stored in database.read(objects.stored_rules, rule).values():
                return defined_rule(stored.name, stored.definition)
        raise
