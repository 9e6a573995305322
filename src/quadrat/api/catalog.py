"""The catalog, with the methods that change it. Each is a thin one over a module of a lower layer."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

import quadrat
from quadrat import files
from quadrat.api.catalog_base import id_of
from quadrat.api.catalog_queries import CatalogQueries
from quadrat.api.catalog_searches import CatalogSearches
from quadrat.api.catalog_syntheses import CatalogSyntheses
from quadrat.api.opening import open_database
from quadrat.catalog import exports
from quadrat.catalog.filters import resolved
from quadrat.catalog.location import PathLike, as_path
from quadrat.counts import parse_duration
from quadrat.errors import CatalogError, QuadratError
from quadrat.progress import Progress
from quadrat.properties import DEFAULT_MAX_GENERATION, DEFAULT_TIME_LIMIT, IMPORT_MAX_GENERATION, Entry
from quadrat.store import discoverers, edits, imports
from quadrat.store.database import Database
from quadrat.store.imports import Import, ImportReport
from quadrat.store.selection import Sort

if TYPE_CHECKING:
    from quadrat.api.check import Faults
    from quadrat.hashlife.pattern import Pattern
    from quadrat.rules.lookup import Folders, RuleSpec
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
    """Return a catalog's file, for the rest of Quadrat to read and write."""
    return catalog._database  # noqa: SLF001


class Catalog(CatalogQueries, CatalogSearches, CatalogSyntheses):
    """Objects with their properties, names, counts and recipes. Get one from `quadrat.open_catalog`.

    Threads may share a catalog, and so may forked processes. The long methods take `progress`, which is called with
    the share done. Those that use `workers` have one process for each core by default, or the Dask cluster at
    `scheduler`. The searches also take `watch`, which is given the result so far about once a second.
    """

    def __init__(self, database: Database | None = None) -> None:
        if not isinstance(database, Database):
            raise QuadratError("open a catalog with quadrat.open_catalog")
        self._open_database = database

    @property
    def path(self) -> Path:
        """The catalog's file."""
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

    def add(
        self,
        pattern: Pattern,
        *,
        max_generation: int | str = DEFAULT_MAX_GENERATION,
        time_limit: float | str | None = DEFAULT_TIME_LIMIT,
        source: str = "added",
    ) -> Entry:
        """Identify and store a pattern, with its name, author, year and comments. Adding it again adds only those.

        Args:
            pattern: The pattern to store.
            max_generation: How far it may be run. If its fate isn't certain by then, its kind is `unknown`.
            time_limit: For a pattern of over 200,000 cells, the work that identifying it is given, as in
                `import_files`; or None for no limit. Whatever its kind turns out to be, all its cells are stored.
            source: Where it is noted as coming from.

        Returns:
            Its entry, whether that is new or not.

        Raises:
            QuadratError: The pattern is empty, or on a bounded grid.
            CatalogError: The catalog can't be written.

        Example:
            >>> with quadrat.open_catalog("life.db") as catalog:
            ...     pair = quadrat.load("block") | quadrat.load("boat").shifted(9, 0)
            ...     catalog.add(pair.described(name="My pair")).structure
            'constellation'
        """
        from quadrat.analysis.analyse import analyse
        from quadrat.catalog import edits as changes
        from quadrat.catalog import entries

        analysis, seconds = analyse(pattern, max_generation), None if time_limit is None else parse_duration(time_limit)
        if analysis.cells is None:
            analysis = entries.analysis_of_large(pattern, max_generation, seconds, source)
        return self.get(self._caught_up(changes.add(self._database, pattern, analysis, source)))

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
        """Change what is said of an entry. No undo and no later starter catalog takes the change back.

        Args:
            entry: An entry of this catalog, or its id.
            name: Its new name. The old one stays as an alias.
            add_alias: One or more further names.
            remove_alias: One or more of its names that are to go.
            discoverer: Who found it, or empty for nobody.
            year: When it was found, or 0 for unknown.
            note: Your note on it, in place of your last. An empty one removes that.

        Returns:
            The entry as it now is.

        Raises:
            QuadratError: There is no such entry or alias, or a name or the year is out of range.
        """
        from quadrat.catalog import edits as changes

        changes.edit(self._database, self._record(entry).entry, name, add_alias, remove_alias, discoverer, year, note)
        return self.get(id_of(entry))

    def merge_discoverers(self, name: str, others: str | Iterable[str] = ()) -> int:
        """File other spellings of a discoverer under one name, in every entry and in later imports.

        Args:
            name: The name to use. If it had been merged into another, it becomes a discoverer of its own again.
            others: One or more other spellings, whatever their case and punctuation.

        Returns:
            The number of entries whose discoverer has changed. Each keeps what its file said, as its `credit`.

        Raises:
            QuadratError: A name is empty or too long.

        Example:
            >>> with quadrat.open_catalog("people.db") as catalog:
            ...     catalog.merge_discoverers("David Buckingham", "Dave Buckingham")
            3
        """
        from quadrat.catalog.edits import checked_names

        return self._database.write(discoverers.merge, checked_names(str(name))[0], checked_names(others))

    def delete(self, *entries: Entry | int) -> int:
        """Delete entries, with their counts and the steps that make them. The room of large ones is given back.

        Args:
            *entries: Entries of this catalog, or their ids.

        Returns:
            How many were deleted.

        Raises:
            QuadratError: One of them isn't there. Nothing is then deleted.
        """
        numbers = sorted({id_of(entry) for entry in entries})
        self._database.write(edits.remove, numbers)
        return self._caught_up(len(numbers))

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
        """Add what is in some files. An import that was stopped goes on when it is called again.

        Args:
            paths: One or more files, folders or web addresses.
            lexicon: Add the Life Lexicon that comes with Golly, too.
            rule: The rule to use in place of the files' own.
            rules: Further folders to look for rule files in.
            source: Where the entries are noted as coming from. By default that is each file's name.
            symmetry: The symmetry of a census's soups, in place of what its file says.
            max_generation: How far each pattern may be run.
            time_limit: The work that each pattern is given, as about the time that it takes; or None for no limit.
                The work is counted, so the result never depends on the clock. A pattern that passes either limit is
                kept with the kind `unknown`.
            workers: How many processes to use. By default there is one for each core.
            progress: Called with the share that is done.

        Returns:
            What was added, what was known, and what was skipped and why. One bad file doesn't stop the rest.

        Raises:
            QuadratError: An option can't be read, or the same import is running in another process.
            CatalogError: The catalog can't be written.
        """
        from quadrat.api import imports

        how = imports.options(rule, rules, source, symmetry, max_generation, time_limit)
        return self._caught_up(imports.run(self._database, paths, lexicon, how, workers, progress))

    def merge(self, other: PathLike, *, progress: Progress | None = None) -> ImportReport:
        """Add the entries of another catalog, which is left as it is.

        Args:
            other: The other catalog's file.
            progress: Called with the share that is done.

        Returns:
            How many entries were added, and how many were known.

        Raises:
            CatalogError: The other file is missing, damaged, or no catalog.
        """
        from quadrat.importing import job as import_job

        return self._caught_up(import_job.merge(self._database, other, progress))

    def imports(self) -> list[Import]:
        """Return the imports and merges that can be undone, the latest last."""
        return self._database.read(imports.listed)

    def undo(self, id: Import | int) -> int:
        """Take back what an import or a merge gave and no other source did.

        Args:
            id: One of the `imports`, or its id.

        Returns:
            The number of entries that were deleted.

        Raises:
            QuadratError: There is no such import.
        """
        from quadrat.importing.undo import undo

        deleted = self._database.write(undo, id.id if isinstance(id, Import) else id_of(id))
        return self._caught_up(deleted)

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
        """Write the entries that `query` would give.

        Args:
            path: A file or a binary stream. A file whose name ends .gz is compressed.
            format: `jsonl` holds entries whole, for `import_files`. `table` is CSV with one value in each cell, and
                `tsv` the same with tabs. `census` is Catagolue's text, and `sheet` is one labelled RLE. `site` is a
                folder of web pages, as `export_site` writes it. By default the file's suffix decides. A table or a
                sheet warns of each entry whose cells are too many for it.
            soups: For a census, the symmetry of the soups whose counts are wanted, if there are several.
            sort: As for `query`.
            limit: As for `query`.
            offset: As for `query`.
            **filters: As for `query`.

        Returns:
            The number of entries that were written.

        Raises:
            QuadratError: The file can't be written, or the entries don't fit the format. An old file is then unchanged.

        Example:
            >>> with quadrat.open_catalog("life.db") as catalog:
            ...     catalog.export("ships.csv", format="table", rule="Life", kind="spaceship", population="..11")
            3
        """
        if str(format).lower() == "site":
            # The site is made of the browser's pages, which lie above this layer. So it is reached by its public name.
            folder = as_path(path)  # type: ignore[arg-type]
            return quadrat.export_site(self, folder, sort=sort, limit=limit, offset=offset, **filters).objects
        asked = resolved(self._database, filters), sort, limit or 0, offset
        if not isinstance(path, str | os.PathLike):
            if not hasattr(path, "write"):
                raise CatalogError(f"a file is given as a path or a binary stream, not as {path!r:.60}")
            return exports.write(self._database, path, exports.format_of(format, "", False), soups, *asked)
        if (file := as_path(path)).resolve() == self.path.resolve():
            raise CatalogError(f"{file}: this is the catalog itself")
        chosen = exports.format_of(format, file.name, bool(asked[0] or soups))
        with files.replacing_zipped(file) as stream:
            return exports.write(self._database, stream, chosen, soups, *asked)

    def check(self, *, progress: Progress | None = None) -> Faults:
        """Check the file, work every entry and synthesis step out again from its cells, and read every checkpoint.

        Args:
            progress: Called with the share that is done.

        Returns:
            A line for each fault, which is none if the catalog is sound.
        """
        from quadrat.api.check import check

        return check(self._database, progress)
