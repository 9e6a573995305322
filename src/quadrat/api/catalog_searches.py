"""The methods of `Catalog` that look for objects. Each imports the engine only when it is called."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from quadrat.api.catalog_base import CatalogBase, Progress
from quadrat.catalog import listings
from quadrat.catalog.location import PathLike, as_path
from quadrat.counts import as_count, whole
from quadrat.properties import SOUP_MAX_GENERATION, SOUP_MAX_PERIOD, SOUP_MIN_LIFESPAN
from quadrat.store import classes
from quadrat.store.classes import ObjectClass

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern
    from quadrat.rules.lookup import Folders, RuleSpec
    from quadrat.search.census.job import CensusResult
    from quadrat.search.enumeration.job import EnumerationResult
    from quadrat.search.particles.job import SurveyResult
    from quadrat.search.rectangle.job import SearchResult
    from quadrat.search.solve.job import SolveResult


class CatalogSearches(CatalogBase):
    def census(
        self,
        soups: int | str,
        *,
        rule: RuleSpec = "Life",
        rules: Folders = (),
        seed: str | None = None,
        symmetry: str = "C1",
        max_generation: int | str = SOUP_MAX_GENERATION,
        max_period: int | str = SOUP_MAX_PERIOD,
        min_lifespan: int | str = SOUP_MIN_LIFESPAN,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        watch: Callable[[CensusResult], None] | None = None,
    ) -> CensusResult:
        """Run a seed's first so many soups to their end, and count what they leave. None is ever counted twice."""
        from quadrat.jobs import runner
        from quadrat.jobs.workers import Workers
        from quadrat.search.census import job as census_job

        limits = as_count(max_generation, "max_generation"), as_count(min_lifespan, "min_lifespan")
        chosen = listings.rule_called(self._database, rule, rules)
        haul = census_job.plan(chosen, symmetry, seed, *limits, as_count(max_period, "max_period"))
        job = census_job.CensusJob(self._database, haul, as_count(soups, "the number of soups"))
        return self._priced(runner.run(job, Workers(workers, scheduler), progress, watch))

    def search(
        self,
        kind: str,
        *,
        rows: int,
        cols: int,
        cells: int | None = None,
        max_generation: int | str | None = None,
        min_lifespan: int | str | None = None,
        all: bool = False,
        constellations: bool = False,
        last_search: PathLike | None = None,
        rule: RuleSpec = "Life",
        rules: Folders = (),
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        watch: Callable[[SearchResult], None] | None = None,
    ) -> SearchResult:
        """Look in a rectangle for a still-life, oscillator, spaceship or methuselah, as LifeLab does.

        It stops at the first find, unless `all` are wanted. Finds that are not strict objects are counted, but are
        passed over unless `constellations` are wanted too. `last_search` is a LifeLab file to keep up to date.
        """
        from quadrat.jobs import runner
        from quadrat.jobs.workers import Workers
        from quadrat.search.rectangle import job as rectangle_job

        box = whole(rows, "rows"), whole(cols, "cols"), whole(cells or 0, "cells")
        most, least = (
            None if each is None else as_count(each, "a generation") for each in (max_generation, min_lifespan)
        )
        asked = rectangle_job.parameters(
            listings.rule_called(self._database, rule, rules), kind, *box, most, least, bool(all), bool(constellations)
        )
        job = rectangle_job.SearchJob(self._database, asked, rectangle_job.BEGINNING, _path_or_none(last_search))
        return self._priced(runner.run(job, Workers(workers, scheduler), progress, watch))

    def continue_search(
        self,
        file: PathLike | None = None,
        *,
        all: bool = False,
        constellations: bool = False,
        last_search: PathLike | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        watch: Callable[[SearchResult], None] | None = None,
    ) -> SearchResult:
        """Go on with the latest `search`, or with the one in a LifeLab "Last Search" file."""
        from quadrat.jobs import runner
        from quadrat.jobs.workers import Workers
        from quadrat.search.rectangle import job as rectangle_job

        wanted = bool(all), bool(constellations)
        job = rectangle_job.continued(self._database, _path_or_none(file), *wanted, _path_or_none(last_search))
        return self._priced(runner.run(job, Workers(workers, scheduler), progress, watch))

    def enumerate(
        self,
        kind: str,
        *,
        cells: int | str | range | tuple[int, int],
        period: int | None = None,
        pseudo: bool = False,
        count: bool = False,
        rule: RuleSpec = "Life",
        rules: Folders = (),
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        watch: Callable[[EnumerationResult], None] | None = None,
    ) -> EnumerationResult:
        """Find every strict still-life, or oscillator of period 2, of so many cells; or else every `pseudo` one.

        With `count` they are only counted. Otherwise they are stored, and the same call goes on after a stop.
        """
        from quadrat.jobs.workers import Workers
        from quadrat.search.enumeration import job as enumeration_job

        its_rule = listings.rule_called(self._database, rule, rules)
        requests = enumeration_job.requests(its_rule, kind, period, cells, bool(pseudo), not count)
        return self._priced(enumeration_job.run(self._database, requests, Workers(workers, scheduler), progress, watch))

    def survey(
        self,
        *,
        particles: int,
        radius: int = 2,
        symmetry: str = "C1",
        ships: bool = False,
        max_period: int | str = 20_000,
        max_particles: int = 100,
        rule: RuleSpec = "ETPCA-0347",
        rules: Folders = (),
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        watch: Callable[[SurveyResult], None] | None = None,
    ) -> SurveyResult:
        """Store every strict object of an ETPCA that has a phase of at most so many particles, within `radius`.

        With `ships`, only spaceships are stored. The same call goes on after a stop.
        """
        from quadrat.jobs import runner
        from quadrat.jobs.workers import Workers
        from quadrat.search.particles import job as survey_job

        its_rule = listings.rule_called(self._database, rule, rules)
        asked = survey_job.request(its_rule, particles, radius, symmetry, max_period, max_particles, bool(ships))
        return self._priced(
            runner.run(survey_job.SurveyJob(self._database, asked), Workers(workers, scheduler), progress, watch)
        )

    def complete_classes(self) -> list[ObjectClass]:
        """The classes of which the catalog has every object, as `enumerate` has shown."""
        return self._database.read(classes.complete)

    def solve(
        self,
        kind: str,
        pattern: Pattern | None = None,
        *,
        speed: str | None = None,
        period: int | None = None,
        generations: int | None = None,
        cols: int | None = None,
        rows: int | None = None,
        symmetry: str = "none",
        colours: int | None = None,
        limit: int = 1,
        rule: RuleSpec | None = None,
        rules: Folders = (),
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
        watch: Callable[[SolveResult], None] | None = None,
    ) -> SolveResult:
        """Find a spaceship of a `speed`, an oscillator of a `period`, a still-life, or a predecessor of a `pattern`.

        It stops at `limit` finds, or when it has proved that there are no more. A spaceship with no `rows` may be of
        any length. The rule is Life, or the pattern's own. The same call continues a search.
        """
        from quadrat.jobs.workers import Workers
        from quadrat.search.solve import job as solve_job

        request = solve_job.plan(
            self._database,
            kind,
            pattern,
            speed=speed,
            period=period,
            generations=generations,
            cols=cols,
            rows=rows,
            symmetry=symmetry,
            colours=colours,
            rule=rule,
            rules=rules,
        )
        return self._priced(
            solve_job.solve(self._database, request, pattern, limit, Workers(workers, scheduler), progress, watch)
        )


def _path_or_none(path: PathLike | None) -> Path | None:
    return None if path is None else as_path(path)
