"""From a pattern's fate to its properties, and to the key that a catalog knows it by."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from quadrat.analysis import canonical, engines, measures, periods, tree_forms, work
from quadrat.analysis import cells as arrays
from quadrat.analysis.blocks import without_corners
from quadrat.analysis.cells import MAX_POPULATION, Cells, is_listable
from quadrat.analysis.census import census, codes, ranked
from quadrat.analysis.fate import Fate, Growing, Periodic, Settling, Unknown, fate_of, quick_fate
from quadrat.analysis.inquiry import Inquiry
from quadrat.analysis.marks import through_marks
from quadrat.analysis.observer import MAX_CYCLE_CELLS, MAX_CYCLE_PERIOD, Cycle, Observer
from quadrat.analysis.separation import separate, survey
from quadrat.counts import as_count
from quadrat.errors import LimitError, QuadratError
from quadrat.formats import rle
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.pattern import Pattern, checked_pattern
from quadrat.properties import DEFAULT_MAX_GENERATION, Identity, key_of
from quadrat.rules.rule import automaton_of

MOST_GENERATIONS = 10**12
# LifeLab's methuselah.
METHUSELAH_CELLS, METHUSELAH_LIFESPAN = 10, 50
# Phases times cells for which the least population is still counted, with no phase kept.
_MAX_COUNTED_PHASES, _MAX_COUNTED_CELLS = 200_000, 10**9
_MAX_COLOURING_CELLS = 10_000
_TOO_LONG = (
    f"its phases are not measured, being over {MAX_CYCLE_PERIOD:,} or holding over {MAX_CYCLE_CELLS:,} cells in all"
)


class Keyed(NamedTuple):
    """A catalog key, and the cells that stand for all that have it."""

    key: str
    cells: Cells | None
    """They are None if they are too many to list. The pattern then stands for the others as it is."""


def checked_limit(max_generation: int | str) -> int:
    """Return the generation to give up at, as a number, or raise QuadratError if it is out of range."""
    limit = as_count(max_generation, "max_generation")
    if not 1 <= limit <= MOST_GENERATIONS:
        raise QuadratError(f"the maximum generation must be from 1 to {MOST_GENERATIONS:,}")
    return limit


def analyse(
    pattern: Pattern, max_generation: int | str = DEFAULT_MAX_GENERATION, inquiry: Inquiry | None = None
) -> "Analysis":
    """Return the analysis of a pattern. One in a rule such as LifeHistory is taken in the rule under its marks."""
    pattern, note = through_marks(checked_pattern(pattern))
    x, y, _, _ = pattern.bbox or (0, 0, 0, 0)
    start = pattern if pattern.rule.bounded else pattern.shifted(-x, -y)
    return Analysis(start, Observer(pattern.rule, pattern.generation), max_generation, inquiry, note=note)


class Analysis:
    """Everything about one pattern near the origin. Each part is worked out when it is first asked for."""

    def __init__(
        self,
        subject: Pattern | Cells,
        observer: Observer,
        max_generation: int | str = DEFAULT_MAX_GENERATION,
        inquiry: Inquiry | None = None,
        settled_by: int = 0,
        period: int = 0,
        fate: Fate | None = None,
        note: str | None = None,
    ) -> None:
        """Begin an analysis. `settled_by` and `period` are hints of where to look first; a `fate` is taken on trust."""
        self.observer, self.rule, self.max_generation = observer, observer.rule, checked_limit(max_generation)
        self.automaton, self._subject, self._inquiry, self._fate = automaton_of(self.rule), subject, inquiry, fate
        self.settled_by, self._period, self._note = settled_by, period, note
        self._identity: Identity | None = None
        self.cells: Cells | None
        """The cells are None if they are too many to list."""
        if isinstance(subject, Pattern):
            self.population, self.size = subject.population, (subject.bbox or (0, 0, 0, 0))[2:]
            self.cells = arrays.of_pattern(subject) if is_listable(subject) else None
        else:
            self.population, self.size, self.cells = len(subject), arrays.size(subject), subject

    @cached_property
    def start(self) -> Pattern:
        """Return the subject as a pattern."""
        if isinstance(self._subject, Pattern):
            return self._subject
        return arrays.to_pattern(self._subject, self.rule, self.observer.parity)

    # These two can take a minute, and Python 3.11's cached_property would make every thread wait on one lock.

    @property
    def fate(self) -> Fate:
        """Return what becomes of the pattern."""
        self._fate = self._fate or self._find_fate()
        return self._fate

    @property
    def identity(self) -> Identity:
        """Return the pattern's kind and properties."""
        self._identity = self._identity or self._find_identity()
        return self._identity

    def _find_fate(self) -> Fate:
        try:
            is_quick = self.cells is not None and not self.settled_by
            if is_quick and (quick := quick_fate(self.listed(), self.observer, self.max_generation, self._period)):
                return quick
            if self._inquiry:
                return self._inquiry.fate_of(self.start, self.observer, self.max_generation)
            return fate_of(self.start, self.observer, self.max_generation, first_look=self.settled_by)
        except LimitError as error:
            return Unknown(str(error))

    def _find_identity(self) -> Identity:
        found = self._at_first_sight()
        try:
            for fuller in self._findings(found):
                found = fuller
        except LimitError as error:
            # What was found before the engine ran out of memory, or a search gave up, still holds.
            found = replace(found, limit=str(error))
        if self.automaton.has_blocks and isinstance(self.fate, Periodic) and self.fate.cycle:
            found = without_corners(found, self.fate.cycle)
        if found.period and found.displacement:
            speed = measures.speed(*found.displacement, found.period, self.automaton)
            found = replace(found, speed=speed, heading=measures.heading(*found.displacement, self.automaton))
        if self.cells is not None and self.automaton.uncoloured and found.kind != "unknown":
            found = self._with_colours(found, self.cells)
        return found

    def within(self, seconds: float | None) -> "Analysis":
        """Return this analysis with its identity worked out within a limit on work, or one whose fate is unknown."""
        with suppress(work.OutOfWork), work.limit(seconds):
            _ = self.identity
            return self
        return self.given_up(f"it needs more work than the time limit of {seconds:g} s allows")

    def given_up(self, limit: str) -> "Analysis":
        """Return an analysis of the same cells whose fate is unknown, because of a limit."""
        subject = self.start if self.cells is None else self.cells
        return Analysis(subject, self.observer, self.max_generation, fate=Unknown(limit), note=self._note)

    def _at_first_sight(self) -> Identity:
        cells, (width, height) = self.cells, self.size
        found = Identity(rule=self.rule.name, kind="unknown", population=self.population, width=width, height=height)
        if cells is not None and len(cells) and not self.rule.bounded:
            found = replace(found, symmetry=measures.symmetry(cells, self.automaton))
        if cells is not None and self.automaton.particle_bits:
            found = replace(found, particles=int(np.bitwise_count(cells[:, 2]).sum()))
        return replace(found, note=self._note) if self._note else found

    def _findings(self, found: Identity) -> Iterator[Identity]:
        """Yield ever fuller identities, one before each piece of work that a limit may end."""
        match self.fate:
            case Periodic() as periodic:
                yield from self._periodic(found, periodic)
            case Settling() as settling:
                yield from self._settling(found, settling)
            case Growing(law, None):
                yield replace(found, kind="growing", growth=law)
            case Growing(law, engines.SteadyState(period=period, displacement=displacement, output=output)):
                kind = "puffer" if any(displacement) else "gun"
                yield replace(found, kind=kind, growth=law, period=period, displacement=displacement, output=output)
            case Unknown(limit):
                yield replace(found, limit=limit)

    def _settling(self, found: Identity, fate: Settling) -> Iterator[Identity]:
        if (found.particles or self.population) < METHUSELAH_CELLS and fate.lifespan >= METHUSELAH_LIFESPAN:
            kind = "methuselah"
        else:
            kind = "settles" if fate.final_population else "dies"
        found = replace(found, kind=kind, lifespan=fate.lifespan, final_population=fate.final_population)
        # A bounded grid has no census to give the period, and a bug is mostly drawn a little before its cycle begins.
        if fate.motion and (self.rule.bounded or self.observer.radius > 1):
            found = replace(found, period=fate.motion[0], displacement=fate.motion[1])
        if fate.clusters is None:
            yield replace(found, limit="its ash is not separated on a bounded grid" if self.rule.bounded else _TOO_LONG)
            return
        yield found
        counts = census(fate.clusters, self.observer)
        yield replace(found, census=counts, escaping={code: n for code, n in counts.items() if code.startswith("xq")})

    def _periodic(self, found: Identity, fate: Periodic) -> Iterator[Identity]:
        cycle, period, displacement = fate.cycle, fate.period, fate.displacement
        if not self.population:
            yield replace(found, kind="still-life", period=1, displacement=displacement, apgcode="xs0_0")
            return
        kind = measures.periodic_kind(*displacement, period)
        least = int(cycle.batch.populations.min()) if cycle else None
        found = replace(found, kind=kind, period=period, displacement=displacement, population=least, particles=None)
        if cycle and self.automaton.particle_bits:
            counts = cycle.batch.particles
            found = replace(found, particles=int(counts.min()), max_particles=int(counts.max()))
        yield found
        if cycle is None:
            yield from self._too_long(found, fate)
        elif self.rule.bounded:
            yield replace(found, limit="measures, parts and apgcodes are not worked out on a bounded grid")
        else:
            yield from self._measured(found, cycle)

    def _too_long(self, found: Identity, fate: Periodic) -> Iterator[Identity]:
        found = replace(found, population=min(self.populations.tolist(), default=None), limit=_TOO_LONG)
        yield found
        if fate.clusters and len(fate.clusters) > 1:
            yield replace(found, structure="constellation", parts=census(fate.clusters, self.observer))

    @cached_property
    def populations(self) -> Integers:
        """Return the population of each phase of a periodic pattern, or none if they are too many to count."""
        fate = self.fate
        assert isinstance(fate, Periodic)
        if fate.cycle:
            return fate.cycle.batch.populations
        if fate.period > _MAX_COUNTED_PHASES or fate.period * self.population > _MAX_COUNTED_CELLS:
            return np.zeros(0, np.int64)
        if self.cells is None:
            # Few patterns come here, and the others start sooner without this.
            from quadrat.hashlife import histories

            return np.array(histories.populations(self.start, fate.period - 1, progress=lambda _: work.spend(0)))
        if not fate.clusters:
            return self.observer.populations(self.cells, fate.period)
        # Independent parts need no long run, since their populations add up.
        by_period: dict[int, Integers] = {}
        for cluster in fate.clusters:
            by_period[cluster.period] = cluster.batch.populations + by_period.get(cluster.period, 0)
        return np.sum([np.resize(counts, fate.period) for counts in by_period.values()], axis=0)  # type: ignore[no-any-return]

    def _measured(self, found: Identity, cycle: Cycle) -> Iterator[Identity]:
        observer = self.observer
        surveyed = survey(cycle, observer)
        min_rule, max_rule = measures.rule_range(surveyed.cases, observer)
        changing = {} if cycle.moves else measures.volatility_of(cycle)._asdict()
        mod, heat = measures.mod(cycle, observer), round(surveyed.changes / cycle.period, 6)
        found = replace(found, mod=mod, heat=heat, min_rule=min_rule, max_rule=max_rule, **changing)
        yield found
        structure, parts = separate(cycle, observer, surveyed)
        counts = ranked(Counter(codes(parts, cycle.period, observer))) if len(parts) > 1 else None
        found = replace(found, structure=structure, parts=counts)
        yield found
        yield replace(found, apgcode=self._own_form.code)

    @cached_property
    def _own_form(self) -> canonical.Form:
        assert isinstance(self.fate, Periodic) and self.fate.cycle
        return canonical.of_cycle(self.fate.cycle, self.observer)

    def _with_colours(self, found: Identity, cells: Cells) -> Identity:
        periodic = self.fate if isinstance(self.fate, Periodic) else None
        states = (periodic.cycle.batch.cells if periodic and periodic.cycle else cells)[:, 2]
        found = replace(found, colours=len(np.unique(states)), colour_period=periodic.period if periodic else None)
        if self.size[0] * self.size[1] <= _MAX_COLOURING_CELLS:
            rows = ("".join(map(rle.symbol, row)) for row in arrays.dense(cells).tolist())
            found = replace(found, colouring="/".join(rows))
        if self.plain and isinstance(self.plain.fate, Periodic):
            found = replace(found, shape=self.plain.identity.apgcode, shape_period=self.plain.fate.period)
        return found

    @cached_property
    def plain(self) -> "Analysis | None":
        """Return the analysis of the same shape without its colours, in a colour variant."""
        if self.automaton.uncoloured is None or self.rule.bounded or self.cells is None:
            return None
        shape = arrays.plain(self.cells)
        return Analysis(shape, self.observer.plain, self.max_generation, settled_by=self.settled_by)

    def listed(self) -> Cells:
        """Return the cells, or raise LimitError if they are too many to list."""
        if self.cells is None:
            raise LimitError(f"this takes patterns of up to {MAX_POPULATION:,} cells, and 2^48 across")
        return self.cells

    @cached_property
    def as_seed(self) -> Keyed:
        """Return the key of the pattern's images in this phase. It takes no running, so it serves any fate."""
        if self.cells is None:
            return Keyed(key_of(f"tree {self.observer.parity} {tree_forms.least_root(self.start)}"), None)
        cells = canonical.least_seed(self.cells, self.rule)
        return Keyed(key_of(f"seed {self.observer.parity} {cells.tolist()}"), cells)

    @cached_property
    def canonical(self) -> Keyed:
        """Return the key of the pattern's class, and the member of it that stands for the rest.

        A class is closed under shifts, the rule's symmetries and exchanges of colour. A periodic one is closed
        under time too, except that one too long for an apgcode has a key for each phase.
        """
        cells, fate, recolour = self.cells, self.fate, bool(self.automaton.recolourings)
        if isinstance(fate, Periodic) and fate.cycle and self.population and self.identity.apgcode:
            form = canonical.of_cycle(fate.cycle, self.observer, recolour) if recolour else self._own_form
            return Keyed(key_of(form.code), form.cells)
        if isinstance(fate, Growing) and fate.engine:
            parts = engines.working_parts(fate.engine, self.observer)
            forms = sorted({canonical.least([part], self.rule, recolour).code for part in parts})
            return Keyed(key_of(f"engine {fate.engine.period} {' '.join(forms)}"), cells)
        return self.as_seed

    @cached_property
    def representative(self) -> "Analysis":
        """Return the analysis of the member that stands for the class, on which the box and the direction depend."""
        cells, fate, automaton = self.canonical.cells, self.fate, self.automaton
        if cells is None:
            return self
        observer = Observer(self.rule) if self.observer.parity and self.identity.apgcode else self.observer
        if observer is self.observer and self.cells is not None and np.array_equal(cells, self.cells):
            return self
        if isinstance(fate, Periodic) and not fate.cycle and not fate.clusters:
            # One jump shows which way the image goes, where finding its period again would take a search.
            image = arrays.to_pattern(cells, self.rule, observer.parity)
            shift = periods.displacement(image, work.advanced(image, fate.period)) or (0, 0)
            return Analysis(image, observer, self.max_generation, fate=Periodic(fate.period, shift, None))
        # Unless colours are exchanged or particles turned, an image settles or repeats just as the pattern does.
        alike = not automaton.recolourings and not automaton.particle_bits and not self.identity.apgcode
        if any(self.identity.displacement or ()) or (isinstance(fate, Periodic) and fate.cycle):
            alike = False
        alike |= isinstance(fate, Unknown)
        period = self.identity.period or 0
        return Analysis(cells, observer, self.max_generation, period=period, fate=fate if alike else None)
