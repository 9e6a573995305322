"""The methods of `Catalog` for glider syntheses. Each imports the engine only when it is called."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from quadrat.api.catalog_base import CatalogBase, Progress
from quadrat.catalog import listings
from quadrat.catalog.location import PathLike
from quadrat.counts import as_count, whole
from quadrat.properties import IMPORT_MAX_GENERATION
from quadrat.store.imports import ImportReport

if TYPE_CHECKING:
    from quadrat.colour.subject import Colouring
    from quadrat.hashlife.pattern import Pattern
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.synthesis.recipes.answers import Recipe
    from quadrat.synthesis.recipes.tables import ColouringPage
    from quadrat.synthesis.search.collision_job import CollisionResult
    from quadrat.synthesis.search.job import ComponentResult


class CatalogSyntheses(CatalogBase):
    def recipe(
        self,
        pattern: Pattern,
        *,
        colours: int | None = None,
        alternatives: int = 0,
        search: float | str | None = None,
        rule: RuleSpec | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> Recipe:
        """The cheapest known way to build an object from gliders, and up to so many `alternatives`.

        It leaves just the pattern's colours, or else any lasting colouring with so many `colours`. `search` is a time,
        like "5m", to spend first on looking for a recipe, or for a cheaper one. What that learns is stored.
        """
        from quadrat.api import synthesis

        return synthesis.recipe(self._database, pattern, colours, alternatives, search, rule, workers, progress)

    def apply_components(
        self,
        *,
        max_population: int = 24,
        rule: RuleSpec = "Life",
        rules: Folders = (),
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> ComponentResult:
        """Try what each step does to a corner on every strict still life with that corner, and keep the gains."""
        from quadrat.api import synthesis

        chosen = listings.rule_called(self._database, rule, rules)
        return self._priced(
            synthesis.apply_components(self._database, chosen, max_population, workers, scheduler, progress)
        )

    def recipe_table(
        self,
        pattern: Pattern,
        *,
        colours: int | None = None,
        known: bool = False,
        limit: int | None = None,
        rule: RuleSpec | None = None,
    ) -> list[Colouring]:
        """An object's lasting colourings with their costs, or only those whose recipes are `known`.

        If there are more than `limit` colourings to try, it raises a LimitError at once.
        """
        from quadrat.colour.subject import subject_of
        from quadrat.synthesis.recipes import tables

        return tables.table(self._database, subject_of(pattern, rule), colours, known, limit)

    def recipe_page(
        self,
        pattern: Pattern,
        *,
        colours: int | None = None,
        known: bool = False,
        offset: int = 0,
        count: int = 100,
        rule: RuleSpec | None = None,
    ) -> ColouringPage:
        """Return one page of an object's colourings with their costs, and the totals over all its pages.

        For a large object this is far quicker than `recipe_table`. In a rule without the glider, no row has a cost.

        Args:
            pattern: A still life, oscillator or spaceship. One in a two-state rule is given QuadLife's four colours.
            colours: Keep only the colourings with just this many colours.
            known: Keep only the colourings that have a known recipe.
            offset: The number of rows to skip.
            count: The most rows to return.
            rule: A rule to take the pattern in, in place of its own.

        Returns:
            The page. Rows with the fewest colours come first, and among those the cheapest.

        Raises:
            QuadratError: The pattern is not periodic, or its rule has no colours.

        Example:
            >>> with quadrat.open_catalog("objects.db") as catalog:
            ...     page = catalog.recipe_page(quadrat.load("boat"), colours=3, count=10)
            >>> len(page.rows), page.total
            (10, 15)
        """
        from quadrat.colour.subject import subject_of
        from quadrat.synthesis.recipes import tables

        subject = subject_of(pattern, rule)
        return tables.page(self._database, subject, colours, known, whole(offset, "offset"), whole(count, "count"))

    def import_steps(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        rule: RuleSpec | None = None,
        rules: Folders = (),
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> ImportReport:
        """Replay and store the synthesis steps in some files. The report counts steps."""
        from quadrat.api import imports

        how = imports.options(rule, rules, None, None, IMPORT_MAX_GENERATION, None, steps_only=True)
        return self._priced(imports.run(self._database, paths, False, how, workers, progress))

    def search_steps(
        self,
        *,
        gliders: int = 2,
        input: Pattern | None = None,
        collisions: int | str | None = None,
        symmetric: bool = False,
        seed: str = "0",
        window: int = 6,
        want: Iterable[Pattern] = (),
        max_population: int = 24,
        constellations: bool = False,
        rule: RuleSpec = "Life",
        rules: Folders = (),
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        watch: Callable[[CollisionResult], None] | None = None,
    ) -> CollisionResult:
        """Collide gliders, with each other or an `input`, and store the steps that make something new.

        Every collision in the `window` is tried, or so many random `collisions`. The same call continues a search.
        """
        from quadrat.jobs import runner
        from quadrat.jobs.workers import Workers
        from quadrat.synthesis.search import collision_job

        space, total = collision_job.plan(
            listings.rule_called(self._database, rule, rules),
            gliders=whole(gliders, "gliders"),
            window=whole(window, "window"),
            seed=seed,
            symmetric=symmetric,
            target=input,
            wanted=want,
            largest=whole(max_population, "max_population"),
            constellations=constellations,
            tries=None if collisions is None else as_count(collisions, "collisions"),
        )
        job = collision_job.CollisionJob(self._database, space, total)
        if gliders == 2 and input is None and collisions is None:
            return self._priced(job.all_pairs())
        return self._priced(runner.run(job, Workers(workers, scheduler), progress, watch))
