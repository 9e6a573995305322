"""The methods of `Catalog` for glider syntheses. Each imports the engine only when it is called."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from quadrat import files
from quadrat.api.catalog_base import CatalogBase
from quadrat.catalog import listings
from quadrat.catalog.location import PathLike
from quadrat.counts import as_count, parse_duration, whole
from quadrat.errors import QuadratError
from quadrat.progress import Progress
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
    """These methods of `Catalog` give recipes, and add to the steps that recipes are made of."""

    def recipe(
        self,
        pattern: Pattern,
        *,
        colours: int | None = None,
        alternatives: int = 0,
        search: float | str | None = None,
        predecessors: Iterable[Pattern] = (),
        rule: RuleSpec | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> Recipe:
        """Return the cheapest known way to build a pattern from gliders, in just its colours and place.

        Args:
            pattern: A still life, oscillator, spaceship or constellation; or an active pattern, such as the pi, which
                then appears alone after the last step's generations.
            colours: Build its shape in any lasting colouring with this many colours, and not in its own.
            alternatives: The most further recipes to give, each with another last step.
            search: A time, like "5m", to spend first on looking for a recipe or a cheaper one. Its finds are stored.
            predecessors: Patterns that become the object, such as soups, for the search to work backwards from. It
                also works back from the catalog's sample soups.
            rule: A rule to take the pattern in, in place of its own.
            workers: The number of processes to use. By default there is one for each core.
            progress: A function that is called now and then with the share that is done.

        Returns:
            The recipe. Its `cost` is None if none is known.

        Raises:
            QuadratError: The rule lacks the glider, the colours don't last, or a predecessor is none.

        Example:
            >>> with quadrat.open_catalog("objects.db") as catalog:
            ...     catalog.recipe(quadrat.load("AB$AB!", rule="QuadLife")).cost
            2
        """
        from quadrat.colour.subject import subject_of
        from quadrat.jobs.workers import Workers
        from quadrat.synthesis.recipes import answers
        from quadrat.synthesis.search import job

        subject, more = subject_of(pattern, rule, coloured=colours is not None), whole(alternatives, "alternatives")
        seconds = None if search is None else parse_duration(search)
        earlier = [job.checked_predecessor(each, subject) for each in predecessors]
        if earlier and seconds is None:
            raise QuadratError("predecessors are for a search, so give it a time too", option="search")
        known = partial(answers.recipe_for, self._database, subject, colours, progress=progress)
        found = known(more)
        if seconds is not None and subject.is_periodic and not (found.impossible or found.cost_proved):
            job.work_towards(self._database, subject, colours, earlier, seconds, Workers(workers), progress)
            found = known(more)
        return found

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
        """Try what each stored step does to a corner on every strict still life with that corner, and keep the gains.

        Args:
            max_population: The most cells that a still life to try may have, up to 100.
            rule: The rule whose steps and still lifes are used.
            rules: Further folders to look for rule files in.
            workers: The number of processes to use. By default there is one for each core.
            scheduler: The address of a Dask scheduler, whose workers are used in place of those.
            progress: A function that is called now and then with the share that is done.

        Returns:
            The numbers of components, of still lifes tried, of steps added, and of still lifes with a recipe.

        Raises:
            QuadratError: The rule lacks the glider, or the same search is running in another process.
        """
        from quadrat.jobs import runner
        from quadrat.jobs.workers import Workers
        from quadrat.synthesis.search.job import ComponentJob

        chosen = listings.rule_called(self._database, rule, rules)
        job = ComponentJob(self._database, chosen, whole(max_population, "max_population"))
        return self._caught_up(runner.run(job, Workers(workers, scheduler), progress))

    def recipe_table(
        self,
        pattern: Pattern,
        *,
        colours: int | None = None,
        known: bool = False,
        limit: int | None = None,
        rule: RuleSpec | None = None,
    ) -> list[Colouring]:
        """List an object's lasting colourings, each with the cost of its cheapest recipe from the stored steps.

        Args:
            pattern: A still life, oscillator or spaceship. One in a two-state rule is given QuadLife's four colours.
            colours: List only the colourings with just this many colours.
            known: List only those that have a recipe. This works where there are too many to list them all.
            limit: Give up at once if there are more colourings than this to try.
            rule: A rule to take the pattern in, in place of its own.

        Returns:
            The colourings, lying as the shape's apgcode decodes. Those with the fewest colours come first.

        Raises:
            QuadratError: The pattern is not periodic, or its rule lacks the glider.
            LimitError: There are too many colourings to try, or to list.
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
        """Replay and store the synthesis steps in some files.

        Args:
            paths: Files, folders, zips or web addresses, of Shinjuku lines, tables of steps, or sheets of RLE.
            rule: The rule of the steps, in place of the one that a file names, or of Life.
            rules: Further folders to look for rule files in.
            workers: The number of processes to use. By default there is one for each core.
            progress: A function that is called now and then with the share that is done.

        Returns:
            A report that counts steps, and gives the reason for each that was skipped.

        Raises:
            QuadratError: A file is missing, or nothing in the files can be read.
        """
        from quadrat.api import imports

        how = imports.options(rule, rules, None, None, IMPORT_MAX_GENERATION, None, steps_only=True)
        return self._caught_up(imports.run(self._database, paths, False, how, workers, progress))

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
        """Collide gliders, and store the steps that make something new. The same call continues a search.

        Args:
            gliders: The number in each collision, up to 12.
            input: A still life, oscillator or constellation to aim them at.
            collisions: Try this many random collisions, and not every one in the window.
            symmetric: Make half of the gliders a mirror image or half turn of the others.
            seed: The seed of the random collisions.
            window: Lanes are within this many of the middle, and times within eight times as many generations.
            want: Keep only the steps that make one of these.
            max_population: The most cells that a product may have, if none is wanted in particular.
            constellations: Keep constellations too, and not only single objects.
            rule: The rule to search in.
            rules: Further folders to look for rule files in.
            workers: The number of processes to use. By default there is one for each core.
            scheduler: The address of a Dask scheduler, whose workers are used in place of those.
            progress: A function that is called now and then with the share that is done.
            watch: A function that is called with the result so far, about once a second.

        Returns:
            The numbers of collisions tried and of steps added, and the apgcodes of their products.

        Raises:
            QuadratError: The rule lacks the glider, or the window has over 10^10 collisions.
        """
        from quadrat.catalog import entries
        from quadrat.jobs import runner
        from quadrat.jobs.workers import Workers
        from quadrat.synthesis.search.collision_job import CollisionJob, code_of
        from quadrat.synthesis.search.collisions import CollisionSpace
        from quadrat.synthesis.steps.gliders import plain_rule

        chosen = plain_rule(listings.rule_called(self._database, rule, rules))
        space = CollisionSpace(
            rule=entries.stored_rule(chosen),
            gliders=whole(gliders, "gliders"),
            window=whole(window, "window"),
            seed=None if collisions is None else files.plain_text(seed),
            symmetric=bool(symmetric),
            input="" if input is None else code_of(input, chosen),
            wanted=tuple(sorted({code_of(each, chosen) for each in want})),
            largest=whole(max_population, "max_population"),
            constellations=bool(constellations),
        )
        job = CollisionJob(self._database, space, None if collisions is None else as_count(collisions, "collisions"))
        if gliders == 2 and input is None and collisions is None:
            return self._caught_up(job.all_pairs())
        return self._caught_up(runner.run(job, Workers(workers, scheduler), progress, watch))
