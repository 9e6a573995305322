"""Saved runs. Listing and deleting them needs no engine, so that is imported by the methods that run."""

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from quadrat import files
from quadrat.counts import abbreviated, as_count, parse_duration, parse_size, whole
from quadrat.errors import QuadratError, quoted
from quadrat.progress import Progress
from quadrat.properties import Checkpoint, Run
from quadrat.store import nodes, runs
from quadrat.store.database import Database
from quadrat.store.runs import StoredCheckpoint, StoredRun

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern
    from quadrat.runs.checkpoints import SavedRun

DEFAULT_EVERY = 60.0
MAX_NAME_LENGTH = 200


class Runs:
    """The runs that are saved in a catalog's file. Get this from `Catalog.runs`.

    Example:
        >>> with quadrat.open_catalog("runs.db") as catalog:
        ...     _ = catalog.runs.start("acorn", quadrat.load("acorn"), 3000)
        ...     catalog.runs.resume("acorn", to=5206).population
        633
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def start(
        self,
        name: str,
        pattern: "Pattern",
        generations: int | str | None = None,
        *,
        until_stable: bool = False,
        every: float | str | None = None,
        keep_all: bool = False,
        memory: int | str | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Pattern":
        """Advance a pattern, and keep checkpoints of it. If the run is stopped, what it had reached is saved.

        Args:
            name: A new name of up to 200 printable characters, with no @.
            pattern: The pattern to start from.
            generations: How many to advance by. With `until_stable` it is the most, and may be left out.
            until_stable: Whether to stop when the pattern has settled or become periodic.
            every: The time between checkpoints, in seconds or as text like "10m". It is a minute by default.
            keep_all: Whether to keep every checkpoint, and not thin the old ones out.
            memory: A limit on the engine's tables, in bytes or as text like "4G". By default it is the engine's.
            threads: The most threads to use, by default one for each core. The result never depends on it.
            progress: A function that is told several times a second what share is done. It may raise to stop the run.

        Returns:
            The pattern at the end.

        Raises:
            QuadratError: If the name is taken or malformed, or the memory limit is too small.
        """
        from quadrat.analysis.until_stable import check_limit
        from quadrat.hashlife.pattern import Pattern, checked_generation, notes_of, time_reversed
        from quadrat.jit.cpu_count import at_most
        from quadrat.rules.rule import file_text_of
        from quadrat.runs.checkpoints import SavedRun

        if not (isinstance(name, str) and 0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()) or "@" in name:
            raise QuadratError(f"a run's name is 1 to {MAX_NAME_LENGTH} printable characters, with no @")
        if not isinstance(pattern, Pattern) or (generations is None and not until_stable):
            raise QuadratError("a run needs a Pattern, and its generations or until_stable")
        count, rule = None if generations is None else as_count(generations, "generations"), pattern.rule
        if until_stable:
            check_limit(count)
        elif (count or 0) < 0:
            time_reversed(pattern)
        run = StoredRun(
            name=name,
            rule_name=files.plain_text(rule.name),
            rule_digest=rule.digest,
            rule_definition=file_text_of(rule),
            start=pattern.generation,
            target=None if count is None else checked_generation(pattern.generation + count),
            until_stable=bool(until_stable),
            every=DEFAULT_EVERY,
            memory=None,
            keep_all=bool(keep_all),
            notes=asdict(notes_of(pattern)),
        )
        saved = SavedRun(self._database, _adjusted(run, every, memory), rule)
        with at_most(threads), self._claim(name):
            if self._stored(name=name):
                raise QuadratError(f"there is already a run called {quoted(name)}; resume it, or delete it first")
            saved.save(pattern)
            return _finish(saved, pattern, progress)

    def resume(
        self,
        name: str,
        *,
        to: int | str | None = None,
        start: int | str | None = None,
        every: float | str | None = None,
        memory: int | str | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Pattern":
        """Go on with a saved run.

        Args:
            name: The run's name.
            to: A generation to reach in place of the run's target. One beyond the target becomes the target.
            start: The generation of a checkpoint to start from, in place of the nearest.
            every: The time between checkpoints, in seconds or as text like "10m". It is remembered, as `memory` is.
            memory: A limit on the engine's tables, in bytes or as text like "4G". By default it is the engine's.
            threads: The most threads to use, by default one for each core. The result never depends on it.
            progress: A function that is told several times a second what share is done. It may raise to stop the run.

        Returns:
            The pattern that was reached.

        Raises:
            QuadratError: If there is no such run or checkpoint, another process is running it, or the checkpoint is
                damaged.
        """
        from quadrat.hashlife.pattern import checked_generation
        from quadrat.jit.cpu_count import at_most
        from quadrat.runs.checkpoints import SavedRun

        with at_most(threads), self._claim(self._run(name).name):
            saved = SavedRun(self._database, self._run(name))
            run = _adjusted(saved.run, every, memory)
            goal = None if to is None else checked_generation(as_count(to, "a generation"))
            origin = None if start is None else _checkpoint_at(saved, as_count(start, "a generation"))
            if goal is not None:
                origin = origin or saved.nearest(goal)
                if goal < origin.generation and not saved.rule.reversible:
                    raise QuadratError(f"running backwards isn't supported in {saved.rule}")
                if not run.until_stable and run.target is not None and run.direction * (goal - run.target) > 0:
                    run = replace(run, target=goal)
            pattern = saved.load(origin := origin or saved.kept[-1])
            later = saved.kept[saved.kept.index(origin) + 1 :] if start is not None else []
            saved.update(run, [checkpoint for checkpoint in later if saved.damage(checkpoint)])
            return _finish(saved, pattern, progress) if goal is None else _reach(saved, pattern, goal, progress)

    def load(self, name: str, generation: int | str | None = None) -> "Pattern":
        """Return a run's pattern, and store nothing.

        Args:
            name: The run's name.
            generation: Any generation that the run can reach. By default it is the furthest that it has reached.

        Raises:
            QuadratError: If there is no such run, or the nearest checkpoint is damaged.
        """
        from quadrat.runs.checkpoints import Outdated, SavedRun

        while True:
            saved = SavedRun(self._database, self._run(name))
            goal = saved.kept[-1].generation if generation is None else as_count(generation, "a generation")
            try:
                pattern = saved.load(saved.nearest(goal))
            except Outdated:
                continue
            return pattern.advanced(goal - pattern.generation)

    def list(self) -> list[Run]:
        """Return every saved run, in order of name."""
        return [self._described(run) for run in self._stored()]

    def get(self, name: str) -> Run:
        """Return the saved run that has a `name`, with its checkpoints.

        Raises:
            QuadratError: If there is no such run.
        """
        return self._described(self._run(name))

    def prune(self, name: str, *, keep: int = 1) -> int:
        """Drop the cells of a run's older checkpoints. Their populations and boxes stay in its history.

        Args:
            name: The run's name.
            keep: How many of the latest checkpoints to keep, besides the first.

        Returns:
            The number of nodes that were freed.

        Raises:
            QuadratError: If there is no such run, or another process is running it.
        """
        if whole(keep, "keep") < 1:
            raise QuadratError("the latest checkpoint is always kept, so keep must be at least 1")
        with self._claim(self._run(name).name):
            run = self._run(name)
            kept = [checkpoint for checkpoint in self._database.read(runs.history, run) if checkpoint.root is not None]
            self._database.write(runs.drop_cells, run, kept[1:-keep])
        return self._free()

    def delete(self, name: str) -> int:
        """Delete the run that has a `name`, and return the number of nodes that were freed.

        Raises:
            QuadratError: If there is no such run, or another process is running it.
        """
        with self._claim(self._run(name).name):
            self._database.write(runs.delete_run, self._run(name))
        return self._free()

    def _free(self) -> int:
        freed = nodes.sweep(self._database)
        self._database.shrink()
        return freed

    @contextmanager
    def _claim(self, name: str) -> Iterator[None]:
        with self._database.claim(f"run {name}", f"run {quoted(name)} is already running in another process"):
            yield

    def _stored(self, **values: str) -> builtins.list[StoredRun]:
        return self._database.read(runs.all_runs, **values)

    def _run(self, name: str) -> StoredRun:
        for run in self._stored(name=files.plain_text(name)):
            return run
        names = [run.name for run in self._stored()]
        others = f"there are {', '.join(names[:10])}{', ...' * (len(names) > 10)}" if names else "none is saved there"
        raise QuadratError(f"there is no run {quoted(str(name))} in {self._database.path}; {others}")

    def _described(self, run: StoredRun) -> Run:
        history = tuple(map(_public, self._database.read(runs.history, run)))
        if not (kept := [checkpoint for checkpoint in history if checkpoint.kept]):
            raise QuadratError(f"run {quoted(run.name)} has no checkpoint left")
        reached = {"generation": kept[-1].generation, "population": kept[-1].population}
        return Run(name=run.name, rule=run.rule_name, target=run.target, checkpoints=history, **reached)


def _public(stored: StoredCheckpoint) -> Checkpoint:
    return Checkpoint(
        generation=stored.generation,
        population=stored.population,
        bbox=(stored.left, stored.top, stored.width, stored.height) if stored.population else None,
        saved=stored.saved,
        kept=stored.root is not None,
    )


def _adjusted(run: StoredRun, every: float | str | None, memory: int | str | None) -> StoredRun:
    if memory is not None and parse_size(memory) < 0:
        raise QuadratError("a memory size can't be negative")
    run = run if every is None else replace(run, every=parse_duration(every))
    return run if memory is None else replace(run, memory=parse_size(memory))


def _checkpoint_at(saved: "SavedRun", generation: int) -> StoredCheckpoint:
    for checkpoint in saved.kept:
        if checkpoint.generation == generation:
            return checkpoint
    raise QuadratError(f"run {saved.run.name} keeps no checkpoint at generation {abbreviated(generation)}")


def _reach(saved: "SavedRun", pattern: "Pattern", generation: int, progress: Progress | None) -> "Pattern":
    saved.keep(pattern := saved.advance(pattern, generation, progress))
    return pattern


def _finish(saved: "SavedRun", pattern: "Pattern", progress: Progress | None) -> "Pattern":
    if saved.run.until_stable:
        pattern = _settle(saved, pattern, progress)
    assert saved.run.target is not None
    return _reach(saved, pattern, saved.run.target, progress)


def _settle(saved: "SavedRun", reached: "Pattern", progress: Progress | None) -> "Pattern":
    """Make the generation at which it settles the run's target, and return a pattern to reach that from."""
    from quadrat.analysis.until_stable import settling_time

    run, first = saved.run, saved.load(saved.nearest(saved.run.start))

    def advanced(generations: int) -> "Pattern":
        nonlocal reached
        goal = run.start + generations
        if goal < reached.generation:
            earlier = saved.load(saved.nearest(goal))
            return earlier.advanced(goal - earlier.generation)
        reached = saved.advance(reached, goal)
        return reached

    most = None if run.target is None else run.target - run.start
    try:
        target = run.start + settling_time(first, most, run.memory, progress, advanced)
    except (KeyboardInterrupt, QuadratError):
        saved.keep(reached)
        raise
    beyond = [checkpoint for checkpoint in saved.history if checkpoint.generation > target]
    saved.update(replace(saved.run, target=target, until_stable=False), beyond)
    return saved.load(saved.nearest(target))
