"""The catalog, with the methods that ask it and keep it. Each is a thin one over a module of `quadrat.catalog`.

Queries read stored facts alone, so the engine is imported only by the methods that simulate.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, ClassVar, Self

from quadrat import files
from quadrat.api.catalog_base import Progress
from quadrat.api.catalog_searches import CatalogSearches
from quadrat.api.catalog_syntheses import CatalogSyntheses
from quadrat.api.opening import open_database
from quadrat.catalog import exports, listings
from quadrat.catalog.filters import resolved
from quadrat.catalog.listings import Sort, Statistics
from quadrat.catalog.location import PathLike, as_path
from quadrat.catalog.lookup import Stored
from quadrat.counts import whole
from quadrat.errors import CatalogError, QuadratError
from quadrat.properties import DEFAULT_MAX_GENERATION, IMPORT_MAX_GENERATION, Entry
from quadrat.store import edits, imports, objects, queries, sources
from quadrat.store.database import Database
from quadrat.store.imports import Import, ImportReport
from quadrat.store.records import Record, StoredRule

if TYPE_CHECKING:
    from quadrat.api.check import Faults
    from quadrat.hashlife.pattern import Pattern
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.rules.rule import Rule
    from quadrat.runs.saved_runs import Runs


def open_catalog(path: PathLike | None = None, *, read_only: bool = False) -> Catalog:
    """Open a catalog. One that doesn't exist yet is created, with the starter catalog in it.

    Args:
        path: Its file. By default that is QUADRAT_CATALOG, or else `catalog.db` in the user's data folder.
        read_only: Never change the file. A catalog in an older format is otherwise upgraded; with this, a temporary
            copy is upgraded and read. Every query works, and a method that would store something is refused.

    Returns:
        The catalog. Close it, or use it in a `with` block.

    Raises:
        CatalogError: The file can't be opened, is damaged, or is from another program or a newer Quadrat.

    Example:
        >>> with quadrat.open_catalog("life.db") as catalog:
        ...     catalog.named("pulsar").period
        3
    """
    return Catalog(open_database(path, read_only))


def database_of(catalog: Catalog) -> Database:
    """How the rest of Quadrat reaches a catalog's file."""
    return catalog._database  # noqa: SLF001


class Catalog(CatalogSearches, CatalogSyntheses):
    """Objects with their properties, names, counts and recipes. Get one from `quadrat.open_catalog`.

    Threads may share a catalog, and so may forked processes. The long methods take `progress`, which is called with
    the share done. Those that use `workers` have one process for each core by default, or the Dask cluster at
    `scheduler`. The searches also take `watch`, which is given the result so far about once a second.
    """

    FIELDS: ClassVar[tuple[str, ...]] = tuple(queries.FIELDS)
    """What a query can filter and sort by."""

    def __init__(self, database: Database | None = None) -> None:
        if not isinstance(database, Database):
            raise QuadratError("open a catalog with quadrat.open_catalog")
        self._open_database = database

    @property
    def path(self) -> Path:
        """Its file."""
        return self._database.path

    @property
    def file(self) -> Path:
        """The file that is really read: `path`, or else the upgraded copy of it, which lasts until `close`."""
        return self._database.file

    @property
    def runs(self) -> Runs:
        """The saved runs."""
        from quadrat.runs.saved_runs import Runs

        return Runs(self._database)

    def close(self) -> None:
        """Close the file, as leaving `with` does."""
        if self._open_database:
            self._open_database.close()
        self._open_database = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Asking.

    def query(self, *, sort: Sort = None, limit: int | None = None, offset: int = 0, **filters: Any) -> list[Entry]:
        """The entries that pass every filter. A number's filter may be a range, and a list means any of its items.

        Besides the `FIELDS`, `works_in` takes a rule and `contains` a Pattern, and `tallies=False` leaves out a
        census's counts of soups that left no ash. `sort` names fields, with a minus for the greatest first. By default
        the smallest come first, after any that has just the `name` asked for. A limit of 0 or None is none.
        """
        return listings.listed(self._database, resolved(self._database, filters), sort, limit or 0, offset)

    def iter_query(
        self, *, sort: Sort = None, limit: int | None = None, offset: int = 0, **filters: Any
    ) -> Iterator[Entry]:
        """The entries of `query`, read a few hundred at a time. The catalog may be changed meanwhile."""
        return listings.streamed(self._database, resolved(self._database, filters), sort, limit or 0, offset)

    def count(self, **filters: Any) -> int:
        """How many entries `query` would give with no limit."""
        return self._database.read(queries.count, resolved(self._database, filters))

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
        """The numbers of `objects` and of those `named`, then by kind in `rules`, and by origin in `sources`."""
        return Statistics(self._database.read(queries.statistics), self.path)

    def get(self, id: int) -> Entry:
        """The entry that has an id."""
        return listings.presented(self._database, self._record(id))

    def find(self, pattern: Pattern, *, max_generation: int | str = DEFAULT_MAX_GENERATION) -> Entry | None:
        """The entry of which a pattern is some phase, shift, symmetric image or recolouring."""
        from quadrat.analysis.analyse import analyse
        from quadrat.catalog import entries

        record = entries.find(analyse(pattern, max_generation), Stored(self._database).matching)
        return listings.presented(self._database, record) if record else None

    def named(self, name: str, rule: RuleSpec | None = None) -> Entry | None:
        """The entry with a name or alias, in any letter case, or `id:N`. With a `rule`, it is that rule's object."""
        record = Stored(self._database).named(
            name, None if rule is None else listings.rule_called(self._database, rule)
        )
        return listings.presented(self._database, record) if record else None

    def similar_names(self, name: str) -> list[str]:
        """A few names in the catalog that are nearly this one."""
        return Stored(self._database).similar_names(name)

    def coded(self, apgcode: str, rule: RuleSpec = "Life") -> Entry | None:
        """The entry of an apgcode in a rule; or else that of the same object in another rule, or of its plain shape."""
        from quadrat.catalog import recognition

        return recognition.coded(apgcode, listings.rule_called(self._database, rule), Stored(self._database))

    def load(self, entry: Entry | int) -> Pattern:
        """The cells of an entry of this catalog, or of the one with this id."""
        from quadrat.catalog import entries

        return entries.pattern_of(self._record(entry))

    def rule_of(self, entry: Entry | int) -> Rule:
        """An entry's rule. It needs no rule file."""
        if (stored := self._database.read(objects.rule_of, _id_of(entry))) is None:
            raise QuadratError(f"there is no entry {_id_of(entry)} in {self.path}")
        return _rule(stored)

    def rules(self) -> list[str]:
        """The names of the rules that the catalog holds. Wherever a method takes a rule, it takes these."""
        return sorted({rule.name for rule in self._database.read(objects.stored_rules).values()})

    def rule(self, name: str) -> Rule | None:
        """The stored rule that has a name, in any letter case."""
        return next(map(_rule, self._database.read(objects.stored_rules, files.plain_text(name)).values()), None)

    # Keeping.

    def add(
        self, pattern: Pattern, *, max_generation: int | str = DEFAULT_MAX_GENERATION, source: str = "added"
    ) -> Entry:
        """Identify and store a pattern, with its name, author, year and comments. Adding it again adds only those."""
        from quadrat.analysis.analyse import analyse
        from quadrat.catalog import edits as changes

        return self.get(self._priced(changes.add(self._database, pattern, analyse(pattern, max_generation), source)))

    def edit(
        self,
        entry: Entry | int,
        *,
        name: str | None = None,
        add_alias: str | Iterable[str] = (),
        remove_alias: str | Iterable[str] = (),
        discoverer: str | None = None,
        year: int | None = None,
        note: str | None = None,
    ) -> Entry:
        """Change what is said of an entry. Its old name stays as an alias, and `note` replaces your last one.

        An empty discoverer or note, or the year 0, removes it.
        """
        from quadrat.catalog import edits as changes

        changes.edit(self._database, self._record(entry).entry, name, add_alias, remove_alias, discoverer, year, note)
        return self.get(_id_of(entry))

    def delete(self, *entries: Entry | int) -> int:
        """Delete entries, with their counts and the steps that make them. Gives their number."""
        numbers = sorted({_id_of(entry) for entry in entries})
        self._database.write(edits.remove, numbers)
        return self._priced(len(numbers))

    def import_files(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        lexicon: bool = False,
        rule: RuleSpec | None = None,
        rules: Folders = (),
        source: str | None = None,
        symmetry: str | None = None,
        max_generation: int | str = IMPORT_MAX_GENERATION,
        time_limit: float | str | None = "auto",
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Add what is in some files, folders and web addresses, and with `lexicon` in Golly's Life Lexicon.

        What can't be added is reported, and the rest goes on. A pattern that takes longer than `time_limit` is kept
        with the kind unknown. By default that is 2 s, or 0.5 s for over a megabyte of files; None is no limit. An
        import that was stopped goes on when it is called again.
        """
        from quadrat.api import imports

        how = imports.options(rule, rules, source, symmetry, max_generation, time_limit)
        return self._priced(imports.run(self._database, paths, lexicon, how, workers, progress))

    def merge(self, other: PathLike, *, progress: Progress | None = None) -> ImportReport:
        """Add the entries of another catalog, which is left as it is."""
        from quadrat.importing import job as import_job

        return self._priced(import_job.merge(self._database, other, progress))

    def imports(self) -> list[Import]:
        """The imports and merges that can be undone, the latest last."""
        return self._database.read(imports.listed)

    def undo(self, id: Import | int) -> int:
        """Take back what an import gave and no other source did. Gives the number of entries deleted."""
        from quadrat.importing.undo import undo

        deleted = self._database.write(undo, id.id if isinstance(id, Import) else _id_of(id))
        return self._priced(deleted)

    def export(
        self,
        path: PathLike | IO[bytes],
        *,
        format: str | None = None,
        soups: str | None = None,
        sort: Sort = None,
        limit: int | None = None,
        offset: int = 0,
        **filters: Any,
    ) -> int:
        """Write the entries that `query` would give to a file or a binary stream, and give their number.

        The format `jsonl` holds them whole, for `import_files`. `census` is Catagolue's text, for the symmetry of
        `soups` if they have several, and `sheet` is one labelled RLE. A name ending .gz compresses it.
        """
        asked = resolved(self._database, filters), sort, limit or 0, offset, soups
        if not isinstance(path, str | os.PathLike):
            if not hasattr(path, "write"):
                raise CatalogError(f"a file is given as a path or a binary stream, not as {path!r:.60}")
            return exports.write(self._database, path, exports.format_of(format, ""), *asked)
        if (file := as_path(path)).resolve() == self.path.resolve():
            raise CatalogError(f"{file}: this is the catalog itself")
        chosen = exports.format_of(format, file.name)
        with files.replacing_zipped(file) as stream:
            return exports.write(self._database, stream, chosen, *asked)

    def check(self, *, progress: Progress | None = None) -> Faults:
        """Check the file, every entry against its cells, and every checkpoint. Gives a line for each fault."""
        from quadrat.api.check import check

        return check(self._database, progress)

    def _record(self, entry: Entry | int) -> Record:
        if (record := Stored(self._database).numbered(_id_of(entry))) is None:
            raise QuadratError(f"there is no entry {_id_of(entry)} in {self.path}")
        return record


def _id_of(entry: Entry | int) -> int:
    number = entry.id if isinstance(entry, Entry) else whole(entry, "an id")
    if not 0 <= number < 1 << 62:
        raise QuadratError("an id must be from 1 to 2^62")
    return number


@lru_cache(maxsize=256)
def _rule(stored: StoredRule) -> Rule:
    from quadrat.rules.lookup import defined_rule

    return defined_rule(stored.name, stored.definition)
