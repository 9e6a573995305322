"""What workers do in the search for plain recipes: draw salvos, clear up debris, and try converters."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from quadrat.analysis.cells import Cells
from quadrat.catalog import entries
from quadrat.hashlife.construction import Integers
from quadrat.store.records import StoredRule
from quadrat.synthesis.salvos.converters import Converter, Converters, converter_of
from quadrat.synthesis.salvos.salvo_filter import Candidate, SalvoFilter, SalvoKind, WantedObjects, filter_for
from quadrat.synthesis.salvos.seeds import Seed, from_seed
from quadrat.synthesis.search import backwards, predecessors
from quadrat.synthesis.search.candidates import Costs, debris_limits, estimate
from quadrat.synthesis.steps.gliders import observer_for

_CONVERTER_GLIDERS, _CLEANUP_DRAWS = 8, 9000


@dataclass(frozen=True)
class TaskResult:
    candidates: list[Candidate]
    converters: list[tuple[Candidate, Converter]] = field(default_factory=list)


@dataclass(frozen=True)
class RandomSalvos:
    """This task draws random salvos. Each kind comes with its limits of debris, and how many to draw."""

    kinds: Sequence[tuple[SalvoKind, Integers, int]]

    def __call__(self, salvo_filter: SalvoFilter, wanted: WantedObjects, seed: int) -> TaskResult:
        candidates = []
        for kind, limits, count in self.kinds:
            candidates += salvo_filter.drawn(kind, wanted, limits, seed, count)
        return TaskResult(candidates, with_converters(_last_of_each(candidates), salvo_filter))


@dataclass(frozen=True)
class Cleanups:
    """This task searches, for each candidate, for one more glider that leaves less debris."""

    candidates: Sequence[Candidate]

    def __call__(self, salvo_filter: SalvoFilter, wanted: WantedObjects, seed: int) -> TaskResult:
        found = []
        for candidate in self.candidates:
            extended = partial(salvo_filter.extended, candidate, candidate.gliders, wanted, candidate.debris)
            # A little debris is usually cleared at once, so a short search comes first.
            better = extended(seed, _CLEANUP_DRAWS // 6)
            if not better or better[-1].debris:
                better += extended(-seed, _CLEANUP_DRAWS)
            found += sorted(better, key=estimate)[:2]
        return TaskResult(found, with_converters(found, salvo_filter))


@dataclass(frozen=True)
class Variations:
    """This task adds or replaces one glider in candidates. What makes one rare object is often close to
    making another.
    """

    candidates: Sequence[tuple[Candidate, Costs]]
    """Each with the gliders that could be spent on making each object from its input."""
    count: int

    def __call__(self, salvo_filter: SalvoFilter, wanted: WantedObjects, seed: int) -> TaskResult:
        found, chance = [], random.Random(seed)
        for candidate, spare in self.candidates:
            fewer = list(candidate.gliders)
            del fewer[chance.randrange(len(fewer))]
            for kept, count in ((candidate.gliders, self.count), (fewer, self.count // 2)):
                limits = debris_limits(spare - len(kept) - 1)
                found += salvo_filter.extended(candidate, kept, wanted, limits, seed, count)
        return TaskResult(found, with_converters(_last_of_each(found), salvo_filter))


@dataclass(frozen=True)
class SeedTrials:
    """This task searches for the piece of a seed, with a limit on the debris."""

    seed: Seed
    kind: SalvoKind
    limit: int
    count: int

    def __call__(self, salvo_filter: SalvoFilter, wanted: WantedObjects, seed: int) -> TaskResult:
        return TaskResult(from_seed(self.seed, self.kind, salvo_filter, wanted, self.limit, seed, self.count))


@dataclass(frozen=True)
class ConverterTrials:
    """This task tries converters on objects. Each comes with its cost, and the first converter that it hasn't had."""

    converters: Converters
    objects: Sequence[tuple[str, float, int]]
    estimates: Costs

    def __call__(self, salvo_filter: SalvoFilter, wanted: WantedObjects, seed: int) -> TaskResult:
        found: list[Candidate] = []
        for code, cost, first in self.objects:
            for size in self.converters.sizes:
                limits = debris_limits(self.estimates - cost - size)
                salvos = self.converters.placed(code, size, first, salvo_filter)
                found += salvo_filter.best_of(code, salvos, wanted, limits, generations=96, keep=2)
        return TaskResult(found)


@dataclass(frozen=True)
class PredecessorTrials:
    """This task works back from a pattern that becomes an object. `spare` is what each object could be made for."""

    pattern: Cells
    code: str
    spare: Costs

    def __call__(self, salvo_filter: SalvoFilter, wanted: WantedObjects, seed: int) -> TaskResult:
        found = predecessors.from_run(self.pattern, self.code, salvo_filter.observer)
        return PartTrials(list(found), self.spare)(salvo_filter, wanted, seed)


@dataclass(frozen=True)
class PartTrials:
    """This task tries to make some predecessors, each of which is a list of parts."""

    predecessors: Sequence[list[Cells]]
    spare: Costs

    def __call__(self, salvo_filter: SalvoFilter, wanted: WantedObjects, seed: int) -> TaskResult:
        found: list[Candidate] = []
        for parts in self.predecessors:
            found += backwards.from_parts(parts, salvo_filter, wanted, self.spare, seed)
        return TaskResult(found)


def _last_of_each(candidates: Iterable[Candidate]) -> Iterable[Candidate]:
    """Return the last candidate with each input, output and size, which has the least debris."""
    return {(candidate.input, candidate.output, len(candidate.gliders)): candidate for candidate in candidates}.values()


def with_converters(candidates: Iterable[Candidate], salvo_filter: SalvoFilter) -> list[tuple[Candidate, Converter]]:
    """Return each candidate that is short enough to give a converter, with that converter."""
    short = (candidate for candidate in candidates if len(candidate.gliders) <= _CONVERTER_GLIDERS)
    return [(candidate, converter) for candidate in short if (converter := converter_of(candidate, salvo_filter))]


_wanted = lru_cache(maxsize=2)(WantedObjects)


@dataclass(frozen=True)
class RecipeTask:
    """A task is one numbered item of the search, as a worker is sent it."""

    rule: StoredRule
    codes: tuple[str, ...]
    work: RandomSalvos | Cleanups | Variations | SeedTrials | ConverterTrials | PredecessorTrials | PartTrials

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, TaskResult]:
        salvo_filter = filter_for(observer_for(entries.rule_of(self.rule)))
        return stop, self.work(salvo_filter, _wanted(self.codes, salvo_filter.observer), start + 1)
