"""What is known about objects and runs, as `identify` finds it and the catalog keeps it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import xxhash

from quadrat.errors import quoted

PERIODIC = ("still-life", "oscillator", "spaceship")
GROWING = ("gun", "puffer", "growing")
KINDS = (*PERIODIC, "methuselah", *GROWING, "settles", "dies", "unknown")
PROVISIONAL = ("unknown", "growing")
"""The kinds that a longer look may improve on. The first says the least."""

DEFAULT_MAX_GENERATION = 1_000_000
IMPORT_MAX_GENERATION = 100_000
DEFAULT_TIME_LIMIT = 0.6
"""The work that each imported pattern is given, as the seconds that it would take. It is counted, and not timed."""
SOUP_MAX_GENERATION, SOUP_MIN_LIFESPAN, SOUP_MAX_PERIOD = 50_000, 20_000, 1_000_000

Census = dict[str, int]
"""How many there are of each apgcode, commonest first."""


@dataclass(frozen=True, kw_only=True)
class Growth:
    """How a pattern's population grows without end."""

    degree: int
    """The power of the generation that the population goes with: 1 for a gun, and 2 for a breeder."""
    period: int | None
    """The population follows one polynomial at every so many generations. It is None if only the degree was found."""
    proved: bool
    """Whether it must go on for ever. Otherwise it was only seen to hold at each generation that was tested."""


@dataclass(frozen=True, kw_only=True)
class Properties:
    """What is known of a pattern. docs/reference/identify.md defines each property.

    A property is None where it doesn't apply, or was beyond a limit.
    """

    rule: str
    kind: str
    name: str | None = None
    apgcode: str | None = None
    period: int | None = None
    mod: int | None = None
    displacement: tuple[int, int] | None = None
    speed: str | None = None
    population: int | None = None
    particles: int | None = None
    max_particles: int | None = None
    width: int | None = None
    height: int | None = None
    symmetry: str | None = None
    heat: float | None = None
    volatility: float | None = None
    strict_volatility: float | None = None
    rotor: int | None = None
    stator: int | None = None
    min_rule: str | None = None
    max_rule: str | None = None
    structure: str | None = None
    parts: Census | None = None
    lifespan: int | None = None
    final_population: int | None = None
    census: Census | None = None
    escaping: Census | None = None
    output: Census | None = None
    growth: Growth | None = None
    colours: int | None = None
    colouring: str | None = None
    colour_period: int | None = None
    shape: str | None = None
    shape_period: int | None = None


@dataclass(frozen=True, kw_only=True)
class Identity(Properties):
    """What `identify` found out about a pattern."""

    bbox: tuple[int, int, int, int] | None = None
    heading: str | None = None
    """Where it is going, as the lattice is drawn: `north`, `south-east`, `west-north-west` and so on."""
    limit: str | None = None
    """The limit that was reached, where the kind is unknown or properties are left out."""
    note: str | None = None
    """What was done about the marks of a rule such as LifeHistory."""
    known: bool = False
    """Whether the catalog has it."""
    id: int | None = None
    """Its entry there."""
    known_in: tuple[str, ...] = ()
    """The rules in which the catalog has this same object."""
    one_of: int | None = None
    """How many objects have its period, structure and population, where the catalog has every one of them."""


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a catalog entry came from, and what was said of it there."""

    source: str
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Occurrence:
    """How often an object came out of one source's soups of one symmetry."""

    source: str
    symmetry: str
    count: int
    soup: str = ""
    """How the soups were made, where Quadrat made them."""
    seed: str = ""
    soups: int | None = None
    """They are the seed's soups from 0 to one less than this."""
    samples: tuple[int, ...] = ()
    """The first few of them that hold the object."""
    counting: int | None = None
    """The version of Quadrat's way of counting soups, where that was kept."""


@dataclass(frozen=True, kw_only=True)
class Tree:
    """The quadtree that holds an entry's cells, where they are too many to list. `Catalog.load` gives the cells."""

    root: str
    """The digest of all the cells."""
    level: int
    """The tree is 2^level cells across."""
    nodes: int
    """How many different nodes it has."""
    parity: int
    """Which of its rule's phases comes next. It is 0 unless the rule alternates, as B0 rules do."""
    picture: str = field(repr=False, compare=False)
    """A small PNG of the whole pattern, in base 64."""

    @property
    def picture_address(self) -> str:
        """The picture as the `src` of an image in a page."""
        return f"data:image/png;base64,{self.picture}"


@dataclass(frozen=True, kw_only=True)
class Entry(Properties):
    """An object in a catalog, in its canonical phase, orientation and colours."""

    id: int = 0
    rle: str | None = None
    names: tuple[str, ...] = ()
    discoverer: str | None = None
    """Who found it, under the one name that the catalog has for them."""
    year: int | None = None
    cost: int | None = None
    """The gliders in its cheapest known recipe. None means that no recipe is stored, not that there can be none."""
    origins: tuple[Origin, ...] = ()
    occurrences: tuple[Occurrence, ...] = ()
    credit: str | None = None
    """What its file called the discoverer, where that is other than `discoverer`."""
    added: str | None = field(default=None, compare=False)
    """When it came into this catalog, in UTC, as 2026-12-01T09:30:00Z. The starter catalog's entries have no time."""
    cost_proved: bool = field(default=False, init=False)
    """Whether no recipe can be cheaper than `cost`."""
    tree: Tree | None = None
    """What it has in place of `rle`, if it has over 200,000 cells or is over 2^48 across."""

    @property
    def has_cells(self) -> bool:
        """Whether `Catalog.load` can give its cells. Some entries are known only by a code that holds none."""
        return self.rle is not None or self.tree is not None

    def __post_init__(self) -> None:
        # One glider makes nothing but itself.
        object.__setattr__(self, "cost_proved", self.cost is not None and self.cost <= 2)


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """Something that an import left out: where it is, and why."""

    place: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """A moment of a saved run. Unless it is `kept`, its cells have been thinned out and only these figures remain."""

    generation: int
    population: int
    bbox: tuple[int, int, int, int] | None
    saved: float
    """In seconds since 1970."""
    kept: bool


@dataclass(frozen=True, kw_only=True)
class Run:
    """A saved run. Its `generation` is the furthest reached, and it has no `target` while it waits to settle."""

    name: str
    rule: str
    generation: int
    target: int | None
    population: int
    checkpoints: tuple[Checkpoint, ...]


def frequency(occurrences: Iterable[Occurrence]) -> int | None:
    """Return the greatest count in any one source. Counts from different sources are never added."""
    totals: Counter[str] = Counter()
    for occurrence in occurrences:
        totals[occurrence.source] += occurrence.count
    return max(totals.values(), default=None)


def says_more(kind: str, other: str) -> bool:
    """Return whether one kind says more of a pattern than another does, and so should take its place."""
    return other in PROVISIONAL and kind not in PROVISIONAL[: PROVISIONAL.index(other) + 1]


def label_of(entry: Entry) -> str:
    """Return what a message calls an entry."""
    return f"entry {entry.id}" + (f" ({quoted(entry.name)})" if entry.name else "")


def why_no_rle(entry: Entry) -> str:
    """Return the warning for an entry that has no `rle`, and is left out of something written as RLE."""
    if entry.tree:
        return f"{label_of(entry)} is left out, since it is too large to list; save id:{entry.id} as macrocell"
    return f"{entry.apgcode} is left out, since its code holds no cells"


def growth_text(found: Properties) -> str | None:
    """Return how a pattern grows and whether that is proved, in words; or None if it isn't of a kind that grows."""
    if found.kind not in GROWING:
        return None
    if (growth := found.growth) is None:
        return "not proved"
    law = "linear" if growth.degree == 1 else "quadratic"
    period = f", with period {growth.period:,}" if growth.period else ""
    return f"{law}{period}; {'proved' if growth.proved else 'tested, not proved'}"


def key_of(text: str) -> str:
    """Return the key that a catalog knows an object by, from its least apgcode or what stands in for that."""
    return xxhash.xxh3_128_hexdigest(text.encode())
