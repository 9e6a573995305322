"""Writing a catalog's entries as a static site."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from quadrat.api.catalog import Catalog
from quadrat.errors import LimitError, QuadratError
from quadrat.jobs.workers import Workers, in_order
from quadrat.properties import Entry
from quadrat.web.site.folder import opened_folder
from quadrat.web.site.pages import File, SitePages, static_files
from quadrat.web.site.recipes import EntryRecipes, RecipeWork
from quadrat.web.syntheses import may_have_recipe

# The gallery's script holds the index of them all, at about 100 bytes each.
MAX_OBJECTS = 200_000


@dataclass(frozen=True, kw_only=True)
class SiteReport:
    """The number of `objects` on a site, and of the files that its export has `written`, left or `removed`."""

    objects: int
    written: int
    unchanged: int
    removed: int


def export_site(
    catalog: Catalog,
    folder: str | os.PathLike[str],
    *,
    sort: str | Iterable[str] | None = None,
    limit: int | None = None,
    offset: int = 0,
    workers: int | None = None,
    progress: Callable[[float], None] | None = None,
    **filters: Any,
) -> SiteReport:
    """Write the entries that a query selects as web pages, which work from a file or from any plain host.

    Exporting again rewrites only what has changed, and removes the pages of entries that are no longer selected. No
    file that an export didn't write is touched.

    Args:
        catalog: The catalog to publish. It is only read.
        folder: Where to write the site, whose first page is index.html. It is made if need be.
        sort: The order in which `limit` and `offset` count, as in `Catalog.query`.
        limit: The most entries to write.
        offset: The number of entries to skip.
        workers: The number of processes that lay out recipes. By default there is one for each core.
        progress: Called with the share that is done.
        **filters: Those of `Catalog.query`. A census's tallies are left out unless `tallies` is true.

    Returns:
        The numbers of objects and of files.

    Raises:
        QuadratError: The folder can't be written, or holds some other file under a name that the site needs.
        LimitError: The query selects more than 200,000 entries.

    Example:
        >>> with quadrat.open_catalog("objects.db") as catalog:
        ...     quadrat.export_site(catalog, "site", rule="Life", name="pulsar", limit=1).objects
        1
    """
    if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
        raise QuadratError("a site is written to a folder, which is given as a path")
    pool, filters = Workers(workers), {"tallies": False} | filters
    entries = catalog.query(sort=sort, limit=min(limit or MAX_OBJECTS + 1, MAX_OBJECTS + 1), offset=offset, **filters)
    if len(entries) > MAX_OBJECTS:
        raise LimitError(f"a site may have at most {MAX_OBJECTS:,} objects; select fewer", option="limit")
    with opened_folder(Path(folder)) as site, closing(_files(catalog, entries, pool, progress)) as files:
        # The first page is written last, so that its links work. But if it can't be, that is best known now.
        site.claim("index.html")
        for name, text in files:
            site.write(name, text)
    return SiteReport(objects=len(entries), written=site.written, unchanged=site.unchanged, removed=site.removed)


def _files(
    catalog: Catalog, entries: Sequence[Entry], workers: Workers, progress: Callable[[float], None] | None
) -> Generator[File, None, None]:
    yield from static_files()
    pages = SitePages(catalog, entries)
    built = [(entry, pages.colours_wanted(entry)) for entry in entries if may_have_recipe(entry)]
    others, done = (entry for entry in entries if not may_have_recipe(entry)), 0
    work = in_order(lambda start, stop: RecipeWork(catalog, built[start:stop]), 0, len(built), workers, largest=200)
    with closing(work):
        for reached, found in work:
            for (entry, _), recipes in zip(built[done:reached], found, strict=True):
                yield from pages.of_entry(entry, recipes)
            # A like share of the other pages is made meanwhile, so that this process doesn't only wait.
            for entry in islice(others, len(found) * (len(entries) - len(built)) // len(built)):
                yield from pages.of_entry(entry, EntryRecipes())
            done = reached
            if progress:
                progress(0.9 * done / len(built))
    for entry in others:
        yield from pages.of_entry(entry, EntryRecipes())
    yield from pages.of_rules()
    yield from pages.of_gallery()
