"""Taking patterns apart into their objects, and bringing objects together."""

from dataclasses import dataclass, replace

from quadrat.analysis import canonical, measures, triangles
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import checked_limit
from quadrat.analysis.cells import MAX_SIZE, Cells
from quadrat.analysis.collisions import partners
from quadrat.analysis.fate import MAX_PERIODIC_POPULATION
from quadrat.analysis.marks import through_marks
from quadrat.analysis.observer import MAX_CYCLE_PERIOD, Cycle, Observer
from quadrat.analysis.pieces import divisions
from quadrat.analysis.separation import separate
from quadrat.errors import LimitError, QuadratError
from quadrat.hashlife.pattern import Pattern, checked_pattern, parity_of
from quadrat.rules.rule import Rule, automaton_of, grid_of, on_grid


@dataclass(frozen=True, kw_only=True)
class PlacedObject:
    """One object of a larger pattern, as `quadrat.objects` gives it.

    Of a piece that isn't periodic, only the cells and the place are known, and the rest is None.

    Attributes:
        pattern: Its cells, where they lie.
        x: The left edge of its box.
        y: The top edge of its box.
        kind: `still-life`, `oscillator`, `spaceship` or `unknown`.
        apgcode: Catagolue's code for it.
        period: The generations after which it returns.
        displacement: How far it moves in a period, right and down.
        speed: A ship's speed in lowest terms, such as `c/4 diagonal`.
        phase: The fewest generations that take the phase of its apgcode, in some orientation, to this one.
        heading: Where a ship is going, such as `north`, `south-east` or `west-north-west`.
    """

    pattern: Pattern
    x: int
    y: int
    kind: str
    apgcode: str | None = None
    period: int | None = None
    displacement: tuple[int, int] | None = None
    speed: str | None = None
    phase: int | None = None
    heading: str | None = None


def objects(pattern: Pattern, *, max_generation: int | str = 512) -> list[PlacedObject]:
    """Return the strict objects in a pattern, where they lie.

    The pattern need not have settled. Ships that will collide are still ships. What isn't periodic is given in
    clusters of kind `unknown`, and so is what touches the edge of a bounded grid.

    Args:
        pattern: The pattern to take apart. In a rule such as LifeHistory, its marks are left out.
        max_generation: For how long pieces are followed, to see which of them make one object.

    Returns:
        The objects in reading order. Together they are exactly the pattern's cells, or its particles.

    Raises:
        LimitError: The pattern has over 5,000,000 cells, or is over 2^48 across.
        QuadratError: Its rule is Larger than Life on triangles, or `max_generation` is not from 1 to 10^12.

    Example:
        >>> [each.apgcode for each in quadrat.objects(quadrat.load("2o5b3o$2o!"))]
        ['xs4_33', 'xp2_7']
    """
    pattern, cells, (left, top) = _listed(pattern)
    observer = Observer(on_grid(pattern.rule, None), pattern.generation)
    if not pattern:
        return []
    *_, division = divisions(cells, observer, checked_limit(max_generation))
    cycles = [cycle for piece in division.pieces for cycle in piece.cycles]
    pieces: list[tuple[Cells, Cycle | None]] = [(cycle.phases[0], cycle) for cycle in cycles]
    for piece in division.pieces:
        rest = piece.rest
        if observer.by_triangles:
            passing, rest = triangles.periodic_pieces(rest, observer, checked_limit(max_generation))
            pieces += [(cycle.phases[0], cycle) for cycle in passing]
        if len(rest):
            pieces += [(each, observer.cycle(each, division.window)) for each in arrays.clusters(rest, observer.reach)]

    # Ash is a few shapes over and over, so each is worked out once, at the origin.
    by_shape: dict[tuple[bytes, bool], list[PlacedObject]] = {}
    found = []
    for cells, cycle in pieces:
        x, y = arrays.corner(cells)
        if cycle and _near_an_edge(cycle, pattern, observer, (left, top)):
            cycle = None
        if (shape := (arrays.form(cells), cycle is None)) not in by_shape:
            parts = separate(cycle, observer).parts if cycle else [cells]
            period = cycle.period * len(parts) if cycle else 0
            by_shape[shape] = [
                _object(arrays.shifted(part, -x, -y), period, observer, pattern.generation) for part in parts
            ]
        found += [_moved(each, left + x, top + y, pattern.rule) for each in by_shape[shape]]
    return sorted(found, key=lambda each: (each.y, each.x))


def collisions(first: Pattern, second: Pattern) -> list[Pattern]:
    """Return each distinct collision of two periodic objects, shortly before they meet.

    Args:
        first: A still life, oscillator or spaceship. It lies just as it is given, so `collision - first` is the other.
        second: Another, which comes in every orientation, phase and place from which it can arrive from afar.

    Returns:
        A pattern of the two for each collision. Collisions that are images of each other count once.

    Raises:
        QuadratError: Neither is a spaceship, one isn't periodic, their rules differ, or the grid is bounded.
        LimitError: The arrangements to try hold over 10^9 cells in all.

    Example:
        >>> len(quadrat.collisions(quadrat.load("glider"), quadrat.load("block")))
        6
    """
    (first, cells, corner), (second, other_cells, _) = _listed(first), _listed(second)
    if first.rule.bounded:
        raise QuadratError(f"objects come from afar only on the unbounded plane, and {first.rule} is a bounded grid")
    if first.rule != second.rule:
        raise QuadratError(f"can't collide patterns in {first.rule} and {second.rule}; use with_rule first")
    if parity_of(first) != parity_of(second):
        raise QuadratError(f"in {first.rule}, can't collide an odd generation with an even one")
    observer = Observer(first.rule, first.generation)
    own, other = _cycle(cells, observer, "first"), _cycle(other_cells, observer, "second")
    if not own.moves and not other.moves:
        raise QuadratError("neither pattern is a spaceship, so they can't collide")
    starts = (arrays.to_pattern(partner, first.rule, first.generation) for partner in partners(own, other, observer))
    return [first | start.shifted(*corner) for start in starts]


def _listed(pattern: Pattern) -> tuple[Pattern, Cells, tuple[int, int]]:
    """Return the pattern without any marks, its cells with their box at the origin, and that box's corner."""
    pattern, _ = through_marks(checked_pattern(pattern))
    if automaton_of(pattern.rule).has_blocks:
        raise QuadratError(f"objects and collisions aren't worked out in Margolus rules, such as {pattern.rule}")
    x, y, width, height = pattern.bbox or (0, 0, 0, 0)
    if pattern.population > MAX_PERIODIC_POPULATION or max(width, height) > MAX_SIZE:
        raise LimitError(
            f"the pattern has over {MAX_PERIODIC_POPULATION:,} cells, or is over 2^48 across; crop it first"
        )
    on_the_plane = pattern.with_rule(on_grid(pattern.rule, None)) if pattern.rule.bounded else pattern
    return pattern, arrays.of_pattern(on_the_plane.shifted(-x, -y)), (x, y)


def _near_an_edge(cycle: Cycle, whole: Pattern, observer: Observer, corner: tuple[int, int]) -> bool:
    """Return whether, within its first period, a cycle can feel or be felt across the edge of a bounded grid."""
    if (grid := grid_of(whole.rule)) is None:
        return False
    places = cycle.batch.cells[:, :2] + corner
    return bool(
        (places - observer.radius < grid.bounds[:2]).any() or (places + observer.radius > grid.bounds[2:]).any()
    )


def _cycle(cells: Cells, observer: Observer, which: str) -> Cycle:
    if not len(cells) or not (cycle := observer.cycle(cells, MAX_CYCLE_PERIOD)):
        raise QuadratError(
            f"the {which} pattern is no still life, oscillator or spaceship of period up to {MAX_CYCLE_PERIOD:,}"
        )
    return cycle


def _object(cells: Cells, longest: int, observer: Observer, generation: int) -> PlacedObject:
    (x, y), pattern = arrays.corner(cells), arrays.to_pattern(cells, observer.rule, generation)
    if not (cycle := observer.cycle(cells, longest)):
        return PlacedObject(pattern=pattern, x=x, y=y, kind="unknown")
    form = canonical.of_cycle(cycle, observer)
    return PlacedObject(
        pattern=pattern,
        x=x,
        y=y,
        kind=measures.periodic_kind(cycle.dx, cycle.dy, cycle.period),
        apgcode=form.code,
        period=cycle.period,
        displacement=(cycle.dx, cycle.dy),
        speed=measures.speed(cycle.dx, cycle.dy, cycle.period, automaton_of(observer.rule)),
        phase=-form.phase % measures.mod(cycle, observer),
        heading=measures.heading(cycle.dx, cycle.dy, automaton_of(observer.rule)),
    )


def _moved(found: PlacedObject, dx: int, dy: int, rule: Rule) -> PlacedObject:
    pattern = found.pattern.shifted(dx, dy)
    return replace(found, pattern=pattern.with_rule(rule) if rule.bounded else pattern, x=found.x + dx, y=found.y + dy)
