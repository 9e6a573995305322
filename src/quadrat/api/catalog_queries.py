"""The methods of `Catalog` that ask it. Most read stored facts alone, so the engine is imported only where needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, overload

from quadrat import files
from quadrat.api.catalog_base import CatalogBase, id_of
from quadrat.catalog import comparisons, groups, listings
from quadrat.catalog.comparisons import Comparison
from quadrat.catalog.filters import resolved
from quadrat.catalog.groups import Group, Records
from quadrat.catalog.listings import Statistics
from quadrat.catalog.lookup import Stored
from quadrat.catalog.results import Entries
from quadrat.errors import QuadratError
from quadrat.properties import DEFAULT_MAX_GENERATION, Entry
from quadrat.store import objects, queries, selection, sources
from quadrat.store.selection import Sort

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern
    from quadrat.rules.lookup import RuleSpec
    from quadrat.rules.rule import Rule


class CatalogQueries(CatalogBase):
    """The part of `Catalog` that finds entries."""

    FIELDS: ClassVar[tuple[str, ...]] = tuple(selection.FIELDS)
    """What a query can filter and sort by."""
    GROUPS: ClassVar[tuple[str, ...]] = tuple(queries.GROUPS)
    """What a query can group by."""

    @overload
    def query(self, *, group_by: str, **options: Any) -> list[Group]: ...
    @overload
    def query(self, *, group_by: None = None, **options: Any) -> Entries: ...
    def query(
        self,
        *,
        group_by: str | None = None,
        sort: Sort = None,
        limit: int | None = None,
        offset: int = 0,
        **filters: Any,
    ) -> Entries | list[Group]:
        """Return the entries that pass every filter, or the groups that they fall into.

        Args:
            group_by: One of the `GROUPS`. The result then has a group for each value of that field.
            sort: Fields, in a list or with commas, with a minus for the greatest first. By default the smallest
                entries come first, after any that has just the `name` asked for. With `group_by` this orders each
                group, and `count` or `-count` orders the groups themselves.
            limit: The most entries or groups to return. 0 or None is all.
            offset: How many to leave out at the start.
            **filters: Any of the `FIELDS`. A number or `added` may be a range, `"none"` means that there is no value,
                and a list means any of its items. Also `works_in` takes a rule, `contains` takes a Pattern, and
                `tallies=False` leaves out a census's counts of soups that left no ash.

        Returns:
            A list of entries, which has `to_pandas` and `to_polars`; or with `group_by`, a list of `Group`.

        Raises:
            QuadratError: A field doesn't exist, or its value can't be read.

        Example:
            >>> with quadrat.open_catalog("life.db") as catalog:
            ...     [entry.name for entry in catalog.query(rule="Life", kind="spaceship", population="..9")]
            ...     [group.first.name for group in catalog.query(rule="Life", period="2..3", group_by="period")]
            ['Glider', 'Lightweight spaceship']
            ['Blinker', 'Caterer']
        """
        asked = resolved(self._database, filters), sort, limit or 0, offset
        if group_by is None:
            return self._database.read(listings.listed, *asked)
        return self._database.read(groups.grouped, str(group_by), *asked)

    def iter_query(
        self, *, sort: Sort = None, limit: int | None = None, offset: int = 0, **filters: Any
    ) -> Iterator[Entry]:
        """Return the entries of `query` one by one, without holding them all. The catalog may be changed meanwhile.

        Args:
            sort: As for `query`.
            limit: As for `query`.
            offset: As for `query`.
            **filters: As for `query`.

        Raises:
            QuadratError: A field doesn't exist, or its value can't be read.
        """
        return listings.streamed(self._database, resolved(self._database, filters), sort, limit or 0, offset)

    def count(self, **filters: Any) -> int:
        """Return how many entries `query` would give with no limit.

        Args:
            **filters: As for `query`.

        Raises:
            QuadratError: A field doesn't exist, or its value can't be read.
        """
        return self._database.read(queries.count, resolved(self._database, filters))

    def records(self, rule: RuleSpec = "Life") -> Records:
        """Return the smallest oscillator and gun of each period, and the smallest spaceship of each speed.

        Args:
            rule: The rule whose records are wanted. They are those of this catalog, not of all that is known.

        Raises:
            RuleError: The rule can't be found.

        Example:
            >>> with quadrat.open_catalog("life.db") as catalog:
            ...     catalog.records("Life").gaps[0]
            (7, 7)
        """
        chosen = listings.rule_called(self._database, rule)
        return self._database.read(groups.records, chosen.name, resolved(self._database, {"rule": chosen})["rule"])

    def compare(
        self,
        first: str,
        second: str,
        *,
        rule: RuleSpec | None = None,
        soups: str | None = None,
        limit: int | None = None,
    ) -> list[Comparison]:
        """Return how much commoner or rarer each object is in one source's soups than in another's.

        Args:
            first: One of the `count_sources`, such as "census".
            second: Another, such as "Catagolue".
            rule: The rule to compare them in. If they have several in common, the default is Life.
            soups: The symmetry of the soups. If they have several in common, the default is C1.
            limit: The most objects to return. 0 or None is all.

        Returns:
            A comparison for each object that either has counted, with the most significant differences first.

        Raises:
            QuadratError: A source isn't there, or the two have no one rule and symmetry in common.
        """
        digests = resolved(self._database, {"rule": rule}).get("rule")
        return self._database.read(comparisons.compare, first, second, digests, soups, limit or 0)

    def count_sources(self, source: str | Iterable[str] | None = None) -> list[str]:
        """Return the names of the sources that have counted objects in soups.

        Args:
            source: Keep only the sources that this filter of `query` means: the one with just this name, in any letter
                case, or if there is none, those whose names hold it.

        Example:
            >>> with quadrat.open_catalog("life.db") as catalog:
            ...     catalog.count_sources("starter")
            ['starter census']
        """
        return self._database.read(sources.counting, source)

    def stats(self) -> Statistics:
        """Return the numbers of `objects` and of those `named`, then by kind in `rules`, and by origin in `sources`."""
        return Statistics(self._database.read(queries.statistics), self._database.path)

    def get(self, id: int) -> Entry:
        """Return the entry that has an id.

        Args:
            id: The entry's `id`.

        Raises:
            QuadratError: There is no such entry.
        """
        return listings.presented(self._database, self._record(id))

    def find(self, pattern: Pattern, *, max_generation: int | str = DEFAULT_MAX_GENERATION) -> Entry | None:
        """Return the entry of which a pattern is some phase, shift, symmetric image or recolouring, or None.

        Args:
            pattern: The pattern to look for.
            max_generation: How far it may be run to identify it. One of over 200,000 cells is run only for the periods
                that large entries have.

        Raises:
            QuadratError: Patterns of its rule can't be identified.

        Example:
            >>> with quadrat.open_catalog("life.db") as catalog:
            ...     catalog.find(quadrat.load("glider").advanced(3).flipped()).name
            'Glider'
        """
        from quadrat.catalog import recognition

        record = recognition.record_of(pattern, max_generation, Stored(self._database))
        return listings.presented(self._database, record) if record else None

    def named(self, name: str, rule: RuleSpec | None = None) -> Entry | None:
        """Return the entry that has a name or alias, or None.

        Args:
            name: The name, whatever its case, spaces and punctuation; or `id:N`.
            rule: The rule whose object is wanted. Failing that, it is another rule's object that works in this one.
                By default Life's comes first.

        Raises:
            RuleError: The rule can't be found.
        """
        chosen = None if rule is None else listings.rule_called(self._database, rule)
        record = Stored(self._database).named(name, chosen)
        return listings.presented(self._database, record) if record else None

    def similar_names(self, name: str) -> list[str]:
        """Return up to three names in the catalog that are nearly this one, or that hold it.

        Args:
            name: A name that may be misspelt.
        """
        return Stored(self._database).similar_names(name)

    def coded(self, apgcode: str, rule: RuleSpec = "Life") -> Entry | None:
        """Return the entry of an apgcode; or else that of the same object in another rule, or of its plain shape.

        Args:
            apgcode: The code, as a census gives it.
            rule: The rule that the code is meant in.

        Raises:
            RuleError: The rule can't be found.
        """
        from quadrat.catalog import recognition

        return recognition.coded(apgcode, listings.rule_called(self._database, rule), Stored(self._database))

    def load(self, entry: Entry | int) -> Pattern:
        """Return an entry's cells, with its name and credit.

        Args:
            entry: An entry of this catalog, or its id.

        Raises:
            QuadratError: There is no such entry, or it is known only by a code that holds no cells.
        """
        from quadrat.catalog import entries

        return entries.pattern_of(self._database.read(objects.with_nodes, self._record(entry)))

    def rule_of(self, entry: Entry | int) -> Rule:
        """Return an entry's rule. It needs no rule file.

        Args:
            entry: An entry of this catalog, or its id.

        Raises:
            QuadratError: There is no such entry.
        """
        if (stored := self._database.read(objects.rule_of, id_of(entry))) is None:
            raise QuadratError(f"there is no entry {id_of(entry)} in {self._database.path}")
        return listings.rule_of(stored)

    def rules(self) -> list[str]:
        """Return the names of the rules that the catalog holds. Wherever a method takes a rule, it takes these."""
        return sorted({rule.name for rule in self._database.read(objects.stored_rules).values()})

    def rule(self, name: str) -> Rule | None:
        """Return the stored rule that has a name, or None.

        Args:
            name: The rule's name, in any letter case.
        """
        stored = self._database.read(objects.stored_rules, files.plain_text(name))
        return next(map(listings.rule_of, stored.values()), None)
