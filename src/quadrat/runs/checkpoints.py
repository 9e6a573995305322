"""One saved run at work: reading its checkpoints, and writing new ones as it goes."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from quadrat.counts import abbreviated, to_digits
from quadrat.errors import CatalogError, LimitError, QuadratError
from quadrat.formats import checkpoint_nodes
from quadrat.formats.checkpoint_nodes import DamagedNode, Encoded
from quadrat.hashlife import construction, measurement
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern, make_pattern, pattern_layers, time_reversed
from quadrat.hashlife.quadtree import Layers
from quadrat.hashlife.timed_steps import timed_steps
from quadrat.jit.memory import limited
from quadrat.progress import Progress
from quadrat.rules.grid import parse_grid
from quadrat.rules.lookup import defined_rule
from quadrat.rules.rule import Rule, on_grid
from quadrat.runs.background import Background, ahead
from quadrat.store import nodes, runs
from quadrat.store.database import Connection, Database
from quadrat.store.runs import StoredCheckpoint, StoredRun

# Thinning keeps twice this many of the latest checkpoints, and this many more for each doubling of age.
_DENSITY = 3
# Freeing nodes goes through all that are in use, so it waits until it would be this share of the time.
_SWEEPING = 0.02
# A checkpoint is left out if the run should end, and so be saved, within this share of the interval.
_NEARLY_DONE = 0.25


def thinned(history: list[StoredCheckpoint]) -> Iterator[StoredCheckpoint]:
    """Yield the checkpoints whose cells can go. What has gone stays in the history, so each keeps its number."""
    for number, checkpoint in enumerate(history):
        spacing = 1 << max(((len(history) - 1 - number) // _DENSITY).bit_length() - 1, 0)
        if number % spacing and checkpoint.root is not None:
            yield checkpoint


class SavedRun:
    """A saved run's checkpoints. Whoever writes through this must hold the run's claim."""

    def __init__(self, database: Database, run: StoredRun, rule: Rule | None = None) -> None:
        self.database, self.run, self._rule = database, run, rule
        self.history: list[StoredCheckpoint] = []
        if run.id is not None:
            self.history = database.read(runs.history, run)
        # The nodes of the checkpoint last written, which are sure to be stored and sound.
        self._stored = np.zeros((0, 16), np.uint8)
        self._saved_at = time.monotonic()
        self._next_sweep, self._littered = self._saved_at, False
        self._writer: Background | None = None
        """While it is at work, only it may touch the history."""
        self._is_abandoned = False

    @property
    def kept(self) -> list[StoredCheckpoint]:
        return [checkpoint for checkpoint in self.history if checkpoint.root is not None]

    @cached_property
    def rule(self) -> Rule:
        if self._rule:
            return self._rule
        name, _, grid = self.run.rule_name.partition(":")
        rule = defined_rule(name, self.run.rule_definition)
        if rule.digest != self.run.rule_digest:
            raise CatalogError(f"run {self.run.name} is damaged: its rule does not match its digest")
        return on_grid(rule, parse_grid(grid)) if grid else rule

    def nearest(self, generation: int) -> StoredCheckpoint:
        usable = [each for each in self.kept if each.generation <= generation or self.rule.reversible]
        if not usable:
            raise QuadratError(
                f"run {self.run.name} starts at generation {abbreviated(self.run.start)}, "
                f"and running backwards isn't supported in {self.rule}"
            )
        return min(usable, key=lambda each: abs(generation - each.generation))

    def load(self, checkpoint: StoredCheckpoint) -> Pattern:
        try:
            return self._pattern(checkpoint)
        except DamagedNode as damage:
            earlier = reversed(self.kept[: self.kept.index(checkpoint)])
            sound = next((each for each in earlier if not self.damage(each)), None)
            offer = "No earlier one is sound"
            if sound:
                offer = f"It can be resumed from the sound one at generation {to_digits(sound.generation)}"
            raise CatalogError(
                f"{self.title(checkpoint)} is damaged: {damage}. {offer}", option="start" if sound else None
            ) from None

    def title(self, checkpoint: StoredCheckpoint) -> str:
        return f"run {self.run.name}'s checkpoint at generation {abbreviated(checkpoint.generation)}"

    def damage(self, checkpoint: StoredCheckpoint) -> str | None:
        try:
            self._pattern(checkpoint)
        except DamagedNode as damage:
            return str(damage)
        return None

    def _pattern(self, checkpoint: StoredCheckpoint) -> Pattern:
        layers, notes = self.database.read(self._layers, checkpoint), Notes(**self.run.notes)
        pattern = make_pattern(
            self.rule, partial(construction.from_layers, layers=layers), checkpoint.generation, notes
        )
        box = checkpoint.left, checkpoint.top, checkpoint.width, checkpoint.height
        if (measurement.population(layers), pattern.bbox or (0, 0, 0, 0)) != (checkpoint.population, box):
            raise DamagedNode("its cells don't have the population and box that were recorded")
        return pattern

    def _layers(self, connection: Connection, checkpoint: StoredCheckpoint) -> Layers:
        assert checkpoint.root is not None
        if checkpoint not in runs.history(connection, self.run):
            raise Outdated(f"{self.title(checkpoint)} has just been thinned out")
        fetch = partial(nodes.get_nodes, connection)
        return checkpoint_nodes.decode(checkpoint.root, checkpoint.level, checkpoint.x, checkpoint.y, fetch)

    def save(self, pattern: Pattern) -> None:
        """Store a checkpoint together with the run's own row, in one transaction."""
        self._writing(pattern)()

    def _writing(self, pattern: Pattern) -> Callable[[], None]:
        """Copy the cells out of the engine. The rest of a save needs no engine, so any thread may do it."""
        # The memory limit may be the very reason for saving.
        with limited(None):
            layers, box = pattern_layers(pattern), pattern.bbox or (0, 0, 0, 0)
        self._saved_at = time.monotonic()
        return partial(self._write, layers, pattern.generation, box)

    def _write(self, layers: Layers, generation: int, box: measurement.Box) -> None:
        encoded = Encoded(layers)
        place = encoded.x, encoded.y, encoded.level, encoded.root
        checkpoint = StoredCheckpoint(generation, measurement.population(layers), *box, *place, time.time())

        def store(connection: Connection) -> tuple[StoredRun, list[StoredCheckpoint], bool]:
            run = replace(self.run, id=runs.put_run(connection, self.run))
            for digests, contents in ahead(encoded.nodes(stored)):
                self._check_wanted()
                nodes.put_nodes(connection, digests, *contents)
            self._check_wanted()
            runs.put_checkpoint(connection, run, checkpoint)
            history = runs.history(connection, run)
            dropped = set() if run.keep_all else set(thinned(history)) - {checkpoint}
            runs.drop_cells(connection, run, dropped)
            return run, [replace(each, root=None) if each in dropped else each for each in history], bool(dropped)

        # If an interrupt follows the commit, the last checkpoint's nodes may no longer be safe from a sweep.
        stored, self._stored = self._stored, self._stored[:0]
        self.run, self.history, has_dropped = self.database.write(store)
        self._stored = encoded.digests()
        self._littered |= has_dropped
        if self._littered and (began := time.monotonic()) >= self._next_sweep:
            nodes.sweep(self.database)
            self._next_sweep, self._littered = began + (time.monotonic() - began) / _SWEEPING, False

    def _check_wanted(self) -> None:
        if self._is_abandoned:
            raise CatalogError(f"run {self.run.name} was stopped while it was being saved")

    def update(self, run: StoredRun, forgotten: list[StoredCheckpoint] | None = None) -> None:
        def store(connection: Connection) -> list[StoredCheckpoint]:
            runs.put_run(connection, run)
            runs.forget(connection, run, forgotten or ())
            return runs.history(connection, run)

        self.run, self.history = run, self.database.write(store)
        if forgotten:
            self._stored, self._littered = self._stored[:0], True

    def advance(self, pattern: Pattern, generation: int, progress: Progress | None = None) -> Pattern:
        """Advance to a generation, with checkpoints on the way. If it is stopped, what it had reached is saved."""
        try:
            return self._advance(pattern, generation, progress)
        finally:
            # After a second Ctrl-C the claim is given up, so a checkpoint that is still being written must not be.
            if self._writer:
                self._is_abandoned = True

    def _advance(self, pattern: Pattern, generation: int, progress: Progress | None) -> Pattern:
        backwards, left = generation < pattern.generation, abs(generation - pattern.generation)
        last = time.monotonic()
        now = time_reversed(pattern) if backwards else pattern
        end = now.generation + left

        def reached() -> Pattern:
            return time_reversed(now) if backwards else now

        try:
            for now in timed_steps(now, left, self.run.every, self.run.memory, progress):  # noqa: B020
                count, left = left - (end - now.generation), end - now.generation
                if self._writer and self._writer.failure:
                    self._await_writer()
                if self._is_due(time.monotonic() - last, count, left):
                    self._keep_in_background(reached())
                last = time.monotonic()
            self._await_writer()
        except LimitError as error:
            self.keep(reached())
            saved = abbreviated(-now.generation if backwards else now.generation)
            raise LimitError(f"{error}. The run is saved at generation {saved}, and can be resumed") from None
        except CatalogError:
            raise
        except BaseException:
            with suppress(CatalogError):
                self.keep(reached())
            raise
        return reached()

    def _is_due(self, seconds: float, count: int, left: int) -> bool:
        """Return whether to save, after a step of `count` generations that took so long, with `left` to go."""
        # Saving now is nearer the time than saving after one more such step.
        if time.monotonic() + seconds / 2 < self._saved_at + self.run.every:
            return False
        is_overdue = time.monotonic() > self._saved_at + (1 + _NEARLY_DONE) * self.run.every
        return is_overdue or left * Fraction(seconds) > count * Fraction(_NEARLY_DONE * self.run.every)

    def keep(self, pattern: Pattern) -> None:
        if self._lacks(pattern):
            self.save(pattern)

    def _keep_in_background(self, pattern: Pattern) -> None:
        if self._lacks(pattern):
            self._writer = Background(self._writing(pattern))
            self._writer.start()

    def _lacks(self, pattern: Pattern) -> bool:
        self._await_writer()
        return all(each.generation != pattern.generation for each in self.kept)

    def _await_writer(self) -> None:
        """Wait for the writer, and raise what stopped it. One that was abandoned ends at once, and stores nothing."""
        if writer := self._writer:
            writer.finish()
            self._writer, was_abandoned, self._is_abandoned = None, self._is_abandoned, False
            if writer.failure and not was_abandoned:
                raise writer.failure


class Outdated(CatalogError):
    """A checkpoint was thinned out as it was being read. Only a reader beside the running process can meet this."""
