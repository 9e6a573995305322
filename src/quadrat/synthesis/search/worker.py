"""What workers do in the search for plain recipes: draw salvos, clear up debris, and carry converters."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from quadrat.catalog import entries
from quadrat.hashlife.construction import Integers
from quadrat.store.records import StoredRule
from quadrat.synthesis.salvos.converters import Converter, Converters, converter_of
from quadrat.synthesis.salvos.salvo_filter import Aim, Lead, Sieve, Wanted, sieve_for
from quadrat.synthesis.salvos.seeds import Seed, planted
from quadrat.synthesis.search.candidates import Costs, debris_limits, estimate
from quadrat.synthesis.steps.gliders import observer_for

_CONVERTER_GLIDERS, _CLEANUP_DRAWS = 8, 9000


@dataclass(frozen=True)
class Findings:
    leads: list[Lead]
    converters: list[tuple[Lead, Converter]] = field(default_factory=list)


@dataclass(frozen=True)
class Draws:
    """Random salvos: for each aim, the limits of debris and how many to draw."""

    aims: Sequence[tuple[Aim, Integers, int]]

    def __call__(self, sieve: Sieve, wanted: Wanted, seed: int) -> Findings:
        leads = [lead for aim, limits, count in self.aims for lead in sieve.drawn(aim, wanted, limits, seed, count)]
        return Findings(leads, with_converters(_last_of_each(leads), sieve))


@dataclass(frozen=True)
class Cleanups:
    """For each lead, a search for one more glider that leaves less debris."""

    leads: Sequence[Lead]

    def __call__(self, sieve: Sieve, wanted: Wanted, seed: int) -> Findings:
        found = []
        for lead in self.leads:
            # A little debris is usually cleared at once, so a short search comes first.
            better = sieve.extended(lead, lead.gliders, wanted, lead.debris, seed, _CLEANUP_DRAWS // 6)
            if not better or better[-1].debris:
                better += sieve.extended(lead, lead.gliders, wanted, lead.debris, -seed, _CLEANUP_DRAWS)
            found += sorted(better, key=estimate)[:2]
        return Findings(found, with_converters(found, sieve))


@dataclass(frozen=True)
class Variations:
    """Leads with one glider added or replaced. What makes one rare object is often close to making another."""

    leads: Sequence[tuple[Lead, Costs]]
    """Each with the gliders that could be spent on making each object from its input."""
    count: int

    def __call__(self, sieve: Sieve, wanted: Wanted, seed: int) -> Findings:
        found, chance = [], random.Random(seed)
        for lead, spare in self.leads:
            fewer = list(lead.gliders)
            del fewer[chance.randrange(len(fewer))]
            for kept, count in ((lead.gliders, self.count), (fewer, self.count // 2)):
                found += sieve.extended(lead, kept, wanted, debris_limits(spare - len(kept) - 1), seed, count)
        return Findings(found, with_converters(_last_of_each(found), sieve))


@dataclass(frozen=True)
class Plantings:
    """A search for the piece of a seed, with a limit on the debris."""

    seed: Seed
    aim: Aim
    limit: int
    count: int

    def __call__(self, sieve: Sieve, wanted: Wanted, seed: int) -> Findings:
        return Findings(planted(self.seed, self.aim, sieve, wanted, self.limit, seed, self.count))


@dataclass(frozen=True)
class Carries:
    """Converters, for some objects: each with its cost, and the first converter that it hasn't had."""

    converters: Converters
    objects: Sequence[tuple[str, float, int]]
    hopes: Costs

    def __call__(self, sieve: Sieve, wanted: Wanted, seed: int) -> Findings:
        found: list[Lead] = []
        for code, cost, first in self.objects:
            for size in self.converters.sizes:
                limits = debris_limits(self.hopes - cost - size)
                found += self.converters.carried(code, size, first, sieve, wanted, limits)
        return Findings(found)


def _last_of_each(leads: Iterable[Lead]) -> Iterable[Lead]:
    return {(lead.input, lead.output, len(lead.gliders)): lead for lead in leads}.values()


def with_converters(leads: Iterable[Lead], sieve: Sieve) -> list[tuple[Lead, Converter]]:
    short = (lead for lead in leads if len(lead.gliders) <= _CONVERTER_GLIDERS)
    return [(lead, converter) for lead in short if (converter := converter_of(lead, sieve))]


_wanted = lru_cache(maxsize=2)(lambda codes, sieve: Wanted(codes, sieve.observer))


@dataclass(frozen=True)
class Task:
    """One numbered item of the search, as a worker is sent it."""

    rule: StoredRule
    codes: tuple[str, ...]
    work: Draws | Cleanups | Variations | Plantings | Carries

    def __call__(self, start: int, stop: int, seconds: float) -> tuple[int, Findings]:
        sieve = sieve_for(observer_for(entries.rule_of(self.rule)))
        return stop, self.work(sieve, _wanted(self.codes, sieve), start + 1)
