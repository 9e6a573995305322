"""The census as a job.

The job keeps a haul's totals with its own position, and copies them to the entries. It never reads them back from
there, since an entry may have been deleted, or have got its count from an import that counted in another way.
"""

import re
import secrets
import string
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Cells
from quadrat.analysis.census import ranked
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.catalog.lookup import Stored
from quadrat.errors import QuadratError, quoted, warn
from quadrat.jobs.runner import Job
from quadrat.properties import SOUP_MAX_GENERATION, SOUP_MAX_PERIOD, Census, Entry, Occurrence, Origin, key_of
from quadrat.rules.rule import Rule
from quadrat.search.arguments import within
from quadrat.search.census import growing, soups, symmetries
from quadrat.search.census.collection import Collection
from quadrat.search.census.counter import Tally
from quadrat.search.census.worker import GROWING, UNSETTLED, Haul, area_of, period_in
from quadrat.store import edits, hauls, objects, writer
from quadrat.store.database import Connection, Database
from quadrat.store.jobs import Position, Specification
from quadrat.store.records import Record

MAX_SOUPS, MAX_GENERATION, MAX_PERIOD = 10**15, 10**9, 10**7
# Raise this whenever some soup would be counted otherwise. A haul that goes on is then counted again from its start.
_COUNTING_VERSION = 2
# Catagolue files a user's own patterns under this symmetry.
PATTERNS = "stdin"
_STAND_INS = {
    GROWING: ("growing", "Soups that grew too large"),
    UNSETTLED: ("unknown", "Soups that did not settle"),
    "yl": ("growing", None),
    "ov_s": ("still-life", None),
    "ov_p": ("oscillator", None),
    "ov_q": ("spaceship", None),
}


@dataclass(frozen=True)
class Discovery:
    """A discovery is an object that a census added to the catalog, or a long-lived soup, with the seed of its soup."""

    entry: Entry
    soup: str
    """For one of a user's patterns, this is its file and number, as in `collisions.txt#3`."""


@dataclass(frozen=True, kw_only=True)
class CensusResult:
    """The result of a census is what a seed's first so many `soups` left, whether or not `counted_before`."""

    rule: str
    symmetry: str
    seed: str
    soups: int
    total: int
    """How many soups or patterns there are to count. Until the census ends, this is more than `soups`."""
    census: Census
    """How many there are of each apgcode, commonest first."""
    samples: dict[str, tuple[int, ...]]
    """The numbers of the first few soups or patterns that left each apgcode, counting from 0."""
    engines: dict[str, str]
    """For each code of linear growth, whether it is that of a "gun", a "puffer", or something else "growing"."""
    growing: int
    unsettled: int
    counted_before: int
    new: tuple[str, ...]
    """The apgcodes that the catalog lacked."""
    long_lived: dict[str, int]
    """The lifespans of the soups that were kept as methuselahs, by their seeds."""
    search_seconds: float
    discoveries: tuple[Discovery, ...] = field(repr=False)
    loaded_rule: Rule = field(repr=False)
    """The rule itself, which may have come from a file that its name would not find."""


def plan(
    rule: Rule,
    symmetry: str,
    seed: str | None,
    max_generation: int | str,
    min_lifespan: int | str,
    max_period: int | str = SOUP_MAX_PERIOD,
) -> Haul:
    """Check the arguments of a census, and draw a seed if there is none."""
    if seed is None:
        seed = "q_" + "".join(secrets.choice(string.ascii_letters) for _ in range(12))
    if not isinstance(seed, str) or not re.fullmatch(r"[!-.0-~]{0,100}", seed):
        raise QuadratError("a seed is up to 100 ASCII characters, with no space or slash")
    limits = (
        within("max_generation", max_generation, 1, MAX_GENERATION),
        within("min_lifespan", min_lifespan, 1, 10**18),
        within("max_period", max_period, 1, MAX_PERIOD),
    )
    return Haul(entries.stored_rule(rule), symmetries.checked(symmetry, rule), seed, *limits)


def plan_for(
    patterns: Collection, rule: Rule, max_generation: int | str, min_lifespan: int | str, max_period: int | str
) -> Haul:
    """Check the arguments of a census of a user's patterns. It has a source of its own, since they are no soups."""
    haul = plan(rule, "C1", patterns.digest, max_generation, min_lifespan, max_period)
    return replace(haul, symmetry=PATTERNS, source="pattern census", patterns=patterns, pattern_area=area_of(patterns))


class CensusJob(Job[Tally, CensusResult]):
    """This job's items are a haul's soups."""

    noun = "census"
    # Each commit writes the counts of all the common objects again.
    wait_by_commit = 40

    def __init__(self, database: Database, haul: Haul, count: int | str) -> None:
        count = within("soups", count, 1, MAX_SOUPS, "the number of soups")
        self._began, self._haul = time.perf_counter(), haul
        # Each new colouring asks for its shape's name, and a shape has many colourings.
        self._matching = cache(Stored(database).matching)
        self._observer = Observer(entries.rule_of(haul.rule))
        soup = "patterns" if haul.patterns else soups.kind_of_soup(self._observer.rule, haul.seed, haul.symmetry)
        if haul.max_generation != SOUP_MAX_GENERATION:
            soup += f", to generation {haul.max_generation}"
        if haul.max_period != SOUP_MAX_PERIOD:
            soup += f", to period {haul.max_period}"
        self._key = Occurrence(
            source=haul.source, soup=soup, symmetry=haul.symmetry, seed=haul.seed, count=0, counting=_COUNTING_VERSION
        )
        values = {name: getattr(self._key, name) for name in hauls.NAMES}
        super().__init__(database, Specification("census", haul.rule, values), count)
        self._totals, self._soups_in_catalog = Tally(), 0
        self._entries_differ = False
        """Whether the entries have counts of this haul that are not the job's, and so must be replaced."""
        self._records: dict[str, list[Record]] = {}
        """For each apgcode its record, and then its plain shape's."""
        self._changed: set[str] = set()
        self._finds: list[tuple[int, Record]] = []
        """The methuselahs and engines that are yet to be stored, with the numbers of their soups."""
        self._engine_kinds: dict[str, str] = {}
        self._new_codes: list[str] = []
        self._discoveries: list[Discovery] = []

    def start(self, position: Position) -> int:
        haul = self._haul

        def read(connection: Connection) -> tuple[dict[str, tuple[str, int]], list[tuple[str, int, list[int]]]]:
            used = hauls.seeds(connection, haul.rule.digest, haul.source, haul.symmetry)
            return used, hauls.counts(connection, haul.rule.digest, self._key)

        used, counts = self.database.read(read)
        soup, self._soups_in_catalog = used.pop(haul.seed, (self._key.soup, 0))
        for seed, (_, soups_used) in used.items():
            if _overlap(haul.seed, self.total, seed) or _overlap(seed, soups_used, haul.seed):
                raise QuadratError(f"seeds {quoted(haul.seed)} and {quoted(seed)} have soups in common; choose another")
        if self._soups_in_catalog > self.total or soup != self._key.soup:
            counted = "these patterns" if haul.patterns else f"this seed's first {self._soups_in_catalog:,} soups"
            otherwise = f" ({soup})" if soup != self._key.soup else ""
            warn(f"{counted} are in the catalog already{otherwise}, so nothing is stored")
            self.is_stored = False
            return 0
        done = 0
        if position.tallies.get("version") == _COUNTING_VERSION and position.done <= self.total:
            done, self._engine_kinds = position.done, position.tallies["engines"]
            for code, (count, *samples) in position.tallies["counts"].items():
                self._totals.add(code, count, samples)
        in_entries = {code: (count, tuple(samples)) for code, count, samples in counts}
        in_totals = {code: (count, self._sample_soups(code)) for code, count in self._totals.counts.items()}
        self._entries_differ = done != self._soups_in_catalog or in_entries != in_totals
        if self._entries_differ:
            self._changed = set(self._totals.counts)
        return done

    def work_for(self, start: int, stop: int) -> Haul:
        haul = self._haul
        return replace(haul, patterns=haul.patterns.part(start, stop)) if haul.patterns else haul

    def take(self, shard: Tally) -> None:
        for code, number in shard.counts.items():
            self._totals.add(code, number, shard.samples[code])
        for code, cells in shard.engines.items():
            if code not in self._engine_kinds:
                self._add_engine(code, cells)
        if self.is_stored:
            self._changed |= shard.counts.keys()
            self._finds += shard.long_lived

    def _add_engine(self, code: str, cells: Cells) -> None:
        """Identify the first engine that has a code. The code holds no cells, so the engine gets its own entry."""
        soup = self._totals.samples[code][0]
        origin = Origin(source=self._haul.source, note=f"{code} in {self._haul.origin_of(soup)}")
        record = entries.record_of(growing.engine_of(cells, self._observer.rule), origins=(origin,))
        self._engine_kinds[code] = record.entry.kind if record.entry.kind in ("gun", "puffer") else "growing"
        if record.entry.lifespan is None:
            self._finds.append((soup, record))

    def prepare(self) -> None:
        if fresh := self._changed - self._records.keys():
            known = self.database.read(_with_codes, self._haul.rule.digest, fresh)
            self._records |= {code: self._identified(code, known.get(key_of(code))) for code in fresh}

    def store(self, connection: Connection) -> None:
        # Each item is the first soup that gave something, its apgcode if it is counted, and its records.
        items: list[tuple[int, str, list[Record]]] = [(soup, "", [record]) for soup, record in self._finds]
        if self._has_caught_up:
            haul = replace(self._key, soups=self.done)
            if self._entries_differ:
                edits.forget_haul(connection, self._haul.rule.digest, haul)
            hauls.extend(connection, objects.rule_id(connection, self._haul.rule), haul)
            items += [(self._totals.samples[code][0], code, self._counted(code, haul)) for code in self._changed]
        # In the order of the soups, the entries get the same ids wherever the clock has put the commits.
        items.sort(key=lambda item: item[:2])
        outcomes = iter(writer.put(connection, [record for _, _, records in items for record in records]))
        for soup, code, records in items:
            (number, is_new), *_ = [next(outcomes) for _ in records]
            entry = records[0].entry
            if is_new and code and (entry.rle or code in self._engine_kinds):
                self._new_codes.append(code)
            if entry.rle and (is_new or entry.kind == "methuselah"):
                self._discoveries.append(Discovery(replace(entry, id=number), self._haul.seed_of(soup)))

    def stored(self) -> None:
        self._finds = []
        if self._has_caught_up:
            for code in self._changed:
                del self._records[code][1:]
            self._changed, self._entries_differ = set(), False

    @property
    def tallies(self) -> dict[str, Any]:
        counts = {code: [count, *self._totals.samples[code]] for code, count in sorted(self._totals.counts.items())}
        return {"version": _COUNTING_VERSION, "counts": counts, "engines": self._engine_kinds}

    @property
    def _has_caught_up(self) -> bool:
        """While soups are being counted again, the entries keep the counts of the longer haul that they have."""
        return self.done >= max(self._soups_in_catalog, 1)

    def _counted(self, code: str, haul: Occurrence) -> list[Record]:
        """Return an object's records, with its count in the haul."""
        record, *shapes = self._records[code]
        occurrence = replace(haul, count=self._totals.counts[code], samples=self._sample_soups(code))
        return [replace(record, entry=replace(record.entry, occurrences=(occurrence,))), *shapes]

    def report(self) -> CensusResult:
        counts = Counter(self._totals.counts)
        return CensusResult(
            rule=self._haul.rule.name,
            symmetry=self._haul.symmetry,
            seed=self._haul.seed,
            soups=self.done,
            total=self.total,
            growing=counts.pop(GROWING, 0),
            unsettled=counts.pop(UNSETTLED, 0),
            census=ranked(counts),
            samples={code: tuple(self._totals.samples[code]) for code in ranked(self._totals.counts)},
            engines=dict(self._engine_kinds),
            counted_before=min(self._soups_in_catalog, self.total),
            new=tuple(self._new_codes),
            long_lived={each.soup: each.entry.lifespan for each in self._discoveries if each.entry.lifespan},
            search_seconds=round(time.perf_counter() - self._began, 6),
            discoveries=tuple(self._discoveries),
            loaded_rule=self._observer.rule,
        )

    def _sample_soups(self, code: str) -> tuple[int, ...]:
        """Return the samples that an entry keeps. No seed makes a user's patterns, so the entry's origin names one."""
        return () if self._haul.patterns else tuple(self._totals.samples[code])

    def _identified(self, code: str, known: Record | None) -> list[Record]:
        """Return the records of an apgcode: the catalog's own if it has one, or else those that the analysis gives."""
        note = self._haul.origin_of(self._totals.samples[code][0]) if self._haul.patterns else ""
        rule, origins = self._haul.rule, (Origin(source=self._haul.source, note=note),)
        if known:
            return [known.bare(origins=origins)]
        if stand_in := next((each for start, each in _STAND_INS.items() if code.startswith(start)), None):
            entry = Entry(rule=rule.name, kind=stand_in[0], name=stand_in[1], apgcode=code, origins=origins)
            return [Record(rule, key_of(code), entry)]
        analysis = Analysis(arrays.of_apgcode(code, self._observer.rule), self._observer, period=period_in(code))
        return entries.records_of(analysis, self._matching, origins=origins)


def _with_codes(connection: Connection, digest: str, codes: set[str]) -> dict[str, Record]:
    """Return a rule's records that have these apgcodes, by key. A query for each takes longer than its analysis."""
    numbers = [number for rule, number, *_ in objects.briefly(connection, "apgcode", codes) if rule.digest == digest]
    return {record.key: record for record in objects.numbered(connection, numbers)}


def _overlap(seed: str, count: int, longer: str) -> bool:
    """Return whether a seed's first soups reach the first of a longer seed, as `a` with 11 reaches that of `a1`."""
    digits = longer.removeprefix(seed) if longer.startswith(seed) else ""
    return re.fullmatch("[1-9][0-9]*", digits) is not None and int(digits + "0") < count
