"""Patterns: immutable values made of a rule, cells at a place, and a generation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quadrat.counts import MAX_DIGITS, abbreviated, as_count, whole
from quadrat.errors import LimitError, QuadratError, quoted, warn
from quadrat.hashlife import algebra, checks, construction, leaves, measurement
from quadrat.hashlife.engine import limits, universe_for
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.memo import advancing
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.quadtree import Layers, Quadtree, layers_of
from quadrat.hashlife.scheduler import Scheduler
from quadrat.hashlife.universe import Universe
from quadrat.rules.lookup import RuleSpec, given_rule
from quadrat.rules.rule import Rule, automaton_of, grid_of, with_automaton
from quadrat.rules.symmetry import Symmetry

if TYPE_CHECKING:
    from quadrat.hashlife.matching import Match

MAX_ARRAY_CELLS = 1 << 31
_MAX_GENERATION = 10**MAX_DIGITS
# Each mirror, by where it takes a step to the east.
_MIRRORS = {"left-right": (-1, 0), "top-bottom": (1, 0), "diagonal": (0, 1)}
_NO_NOTES = Notes()


class Pattern:
    """Cells in a rule, at a generation. A pattern never changes: every operation returns a new one.

    Get one from `quadrat.load`, `Pattern.from_cells` or `Pattern.from_numpy`. x runs right and y down. Two patterns are
    equal when their rules, cells and positions are.

    Example:
        >>> glider = quadrat.load("glider")
        >>> glider.advanced(4) == glider.shifted(1, 1)
        True
    """

    _rule: Rule
    _tree: Quadtree
    _generation: int
    _notes: Notes
    # These are worked out once. Python 3.11's cached_property would make all patterns wait on one lock.
    _population: int | None = None
    _bbox: Box | None = None

    def __init__(self) -> None:
        raise QuadratError("make a pattern with quadrat.load, Pattern.from_cells or Pattern.from_numpy")

    @staticmethod
    def from_cells(cells: Iterable[tuple[int, ...]], rule: RuleSpec = "Life", *, generation: int = 0) -> "Pattern":
        """Make a pattern from a list of cells.

        Args:
            cells: Tuples of (x, y) or (x, y, state). Where a cell is given twice, the last counts.
            rule: A Rule, its name, or the path of its file.
            generation: The generation that the pattern is at.

        Returns:
            The pattern.

        Raises:
            QuadratError: If a cell is malformed, has a state that the rule lacks, or lies outside the rule's grid.

        Example:
            >>> quadrat.Pattern.from_cells([(0, 0), (1, 0), (2, 0)]).advanced(1).bbox
            (1, -1, 1, 3)
        """
        found = given_rule(rule)
        live = checks.live_cells(cells, found)
        return make_pattern(found, lambda universe: algebra.from_cells(universe, live), generation)

    @staticmethod
    def from_particles(
        particles: Iterable[tuple[int, int, str]], rule: RuleSpec = "ETPCA-0347", *, generation: int = 0
    ) -> "Pattern":
        """Make a pattern of an ETPCA or a partitioned rule from its particles.

        Args:
            particles: Tuples of a square's x and y and a particle's letter. Several letters are several particles in
                that square. In an ETPCA the letters are "a" to "f". On squares they are "n", "e", "s" and "w", for the
                way that the particle moves.
            rule: A Rule, its name, or the path of its file.
            generation: The generation that the pattern is at.

        Returns:
            The pattern.

        Raises:
            QuadratError: If the rule has no particles, or one is malformed.
        """
        found = given_rule(rule)
        return Pattern.from_cells(checks.particle_cells(particles, found), found, generation=generation)

    @staticmethod
    def from_numpy(
        array: ArrayLike, rule: RuleSpec = "Life", *, x: int = 0, y: int = 0, generation: int = 0
    ) -> "Pattern":
        """Make a pattern from an array.

        Args:
            array: States indexed [y, x].
            rule: A Rule, its name, or the path of its file.
            x: The column of the array's top-left cell.
            y: The row of that cell.
            generation: The generation that the pattern is at.

        Returns:
            The pattern.

        Raises:
            QuadratError: If the array isn't a rectangle of the rule's states, or doesn't fit the rule's grid.
        """
        found, corner = given_rule(rule), (whole(x, "x"), whole(y, "y"))
        states = checks.state_array(array, found)
        return make_pattern(found, lambda universe: construction.from_array(universe, states, *corner), generation)

    @property
    def rule(self) -> Rule:
        """The pattern's rule, with any bounded grid."""
        return self._rule

    @property
    def generation(self) -> int:
        """The generation that it is at, exact at any size."""
        return self._generation

    @property
    def population(self) -> int:
        """The number of cells that are not in state 0."""
        if self._population is None:
            self._population = measurement.population(pattern_layers(self))
        return self._population

    @property
    def bbox(self) -> Box | None:
        """The x, y, width and height of the live cells, or None if there are none."""
        if self._bbox is None:
            with self._tree.universe.working():
                self._bbox = measurement.bounding_box(self._tree)
        return self._bbox

    @property
    def name(self) -> str | None:
        """The name that its file or the catalog gives it, if any."""
        return self._notes.name

    @property
    def author(self) -> str | None:
        """The name of whoever found it, if that is known."""
        return self._notes.author

    @property
    def year(self) -> int | None:
        """The year in which it was found, if that is known."""
        return self._notes.year

    @property
    def comments(self) -> tuple[str, ...]:
        """The other lines of comment that came with it."""
        return self._notes.comments

    def cells(self) -> Iterator[tuple[int, int, int]]:
        """Yield the x, y and state of each live cell, row by row. They are worked out as they are asked for."""
        for cells in measurement.live_cells(pattern_layers(self), 0, 0):
            yield from zip(cells.xs.tolist(), cells.ys.tolist(), cells.states.tolist(), strict=True)

    def particles(self) -> Iterator[tuple[int, int, str]]:
        """Yield the x, y and letter of each particle, row by row. The letters are those of `from_particles`.

        Raises:
            QuadratError: If the rule is neither an ETPCA nor a partitioned rule.
        """
        checks.check_particles(self._rule)
        bits = sorted((letter, bit) for bit, letter in enumerate(automaton_of(self._rule).particle_letters))
        return ((x, y, letter) for x, y, state in self.cells() for letter, bit in bits if state >> bit & 1)

    def to_numpy(self) -> NDArray[np.uint8]:
        """Return the states in the bounding box, as an array indexed [y, x].

        Raises:
            QuadratError: If the box has more than 2^31 cells.
        """
        x, y, width, height = self.bbox or (0, 0, 0, 0)
        if width * height > MAX_ARRAY_CELLS:
            raise LimitError(
                f"the pattern is {abbreviated(width)} by {abbreviated(height)}, and an array is limited to "
                f"{MAX_ARRAY_CELLS:,} cells; crop it first"
            )
        array = np.zeros((height, width), np.uint8)
        for cells in measurement.live_cells(pattern_layers(self), x, y):
            array[cells.ys.astype(np.intp), cells.xs.astype(np.intp)] = cells.states
        return array

    def advanced(
        self,
        generations: int | str,
        *,
        memory: int | str | None = None,
        threads: int | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> "Pattern":
        """Return the pattern so many generations later. A slow result is kept on disk, unless QUADRAT_MEMO is off.

        Args:
            generations: A number, or text like "2^40". It may be negative in a reversible rule.
            memory: A limit on the engine's tables, in bytes or as text like "4G". By default it is the engine's.
            threads: The most threads to use, by default one for each core. The result never depends on it.
            progress: A function that is told several times a second what share is done. It may raise to stop the run.

        Raises:
            QuadratError: If the memory limit is too small, or the rule can't be run backwards.

        Example:
            >>> quadrat.load("gosper-gun").advanced("3e12").population
            500000000036
        """
        count = as_count(generations, "generations")
        if count < 0:
            return time_reversed(
                time_reversed(self).advanced(-count, memory=memory, threads=threads, progress=progress)
            )
        with limits(memory, threads, progress) as report:
            generation, tree = checked_generation(self._generation + count), tree_of(in_current_engine(self))
            later = advancing.advance(tree, grid_of(self._rule), self._parity, count, report)
        return with_tree(self, later, generation)

    def shifted(self, dx: int, dy: int) -> "Pattern":
        """Return the pattern moved right by `dx` and down by `dy`.

        Raises:
            QuadratError: If a cell would lie outside the rule's bounded grid.
        """
        return self._derived(lambda: algebra.shifted(self._tree, whole(dx, "dx"), whole(dy, "dy")))

    def rotated(self, degrees: int = 90) -> "Pattern":
        """Return the pattern turned clockwise about cell (0, 0).

        Args:
            degrees: A multiple of 90, or of 60 on hexagons and triangles.

        Raises:
            QuadratError: If the lattice has no such turn, or the result would leave the rule's grid.
        """
        automaton = automaton_of(self._rule)
        turns = {motion.degrees: motion for motion in automaton.motions if not motion.mirrored}
        if whole(degrees, "degrees") % 360 not in turns:
            raise QuadratError(f"a {automaton.lattice} lattice turns by multiples of {360 // len(turns)} degrees")
        return transformed(self, turns[degrees % 360])

    def flipped(self, direction: str = "left-right") -> "Pattern":
        """Return the pattern mirrored about cell (0, 0). It warns in a rule that has no mirror symmetry.

        Args:
            direction: "left-right", "top-bottom", or "diagonal", which exchanges x and y.

        Raises:
            QuadratError: If the direction is none of those, or the result would leave the rule's grid.
        """
        if direction not in _MIRRORS:
            raise QuadratError(f"a flip is {', '.join(_MIRRORS)}; not {quoted(str(direction))}")
        automaton = automaton_of(self._rule)
        if automaton.chiral:
            advice = f"; it does so in {automaton.mirror_name}" if automaton.mirror_name else ""
            warn(f"{self._rule} has no mirror symmetry, so a flipped pattern won't evolve as the mirror image{advice}")
        return transformed(self, next(m for m in automaton.motions if m.mirrored and m(1, 0) == _MIRRORS[direction]))

    def cropped(self, x: int, y: int, width: int, height: int) -> "Pattern":
        """Return only the cells in a box of some `width` and `height`, whose top-left cell is (`x`, `y`).

        Raises:
            QuadratError: If the width or the height is negative.
        """
        box = checked_box((x, y, width, height))
        return self._derived(lambda: algebra.cropped(self._tree, box))

    def find(
        self,
        part: "Pattern",
        *,
        halo: int = 1,
        orientations: bool = True,
        phases: bool | int | None = None,
        limit: int | None = None,
    ) -> "list[Match[Pattern]]":
        """Find each place where a part lies.

        Args:
            part: The pattern to look for, in the same rule.
            halo: How far from the part's cells there must be no other live cell.
            orientations: Whether the part may be turned by any symmetry of the rule.
            phases: With True, a part of period up to 64 may be in any phase. A number tries that many generations of
                any part. By default it follows `orientations`.
            limit: The most matches to return.

        Returns:
            The matches, in reading order.

        Raises:
            QuadratError: If the part is empty or in another rule, or there are over 2,000,000 matches to return.

        Example:
            >>> len(quadrat.load("gosper-gun").advanced(120).find(quadrat.load("glider")))
            4
        """
        from quadrat.hashlife import matching

        terms = matching.Terms(self._parity, self._corner_parity, halo, orientations, phases)
        placed = partial(_pattern, self._rule, generation=self._generation, notes=_NO_NOTES)
        return matching.find(self._tree, self._tree_of(part), terms, placed, limit)

    def replaced(
        self,
        old: "Pattern",
        new: "Pattern",
        *,
        halo: int = 1,
        orientations: bool = True,
        phases: bool | int | None = None,
    ) -> "Pattern":
        """Return the pattern with one part in place of another, wherever `find` finds that.

        Args:
            old: The part to look for, in the same rule.
            new: What to put in its place. It is moved, turned and advanced as `old` had to be.
            halo: How far from the part's cells there must be no other live cell.
            orientations: Whether the part may be turned by any symmetry of the rule.
            phases: With True, a part of period up to 64 may be in any phase. A number tries that many generations of
                any part. By default it follows `orientations`.

        Raises:
            QuadratError: If `old` is empty, a part is in another rule, or the result would leave the rule's grid.
        """
        from quadrat.hashlife import matching

        terms = matching.Terms(self._parity, self._corner_parity, halo, orientations, phases)
        tree = matching.replaced(self._tree, self._tree_of(old), self._tree_of(new), terms)
        return _on_its_grid(_pattern(self._rule, tree, self._generation, _NO_NOTES))

    def with_particles(self, other: "Pattern") -> "Pattern":
        """Return the particles of both patterns. Unlike `|`, it keeps them all where both have some in one square.

        Raises:
            QuadratError: If the rule has no particles, or `other` is in another rule.
        """
        checks.check_particles(self._rule)
        return self._combined(checked_pattern(other), np.bitwise_or)

    def without_particles(self, other: "Pattern") -> "Pattern":
        """Return the particles that the other pattern lacks. Unlike `-`, it keeps the rest of their squares.

        Raises:
            QuadratError: If the rule has no particles, or `other` is in another rule.
        """
        checks.check_particles(self._rule)
        return self._combined(checked_pattern(other), algebra.unshared_bits)

    def with_rule(self, rule: RuleSpec) -> "Pattern":
        """Return the same cells in another rule.

        Args:
            rule: A Rule, its name, or the path of its file.

        Raises:
            QuadratError: If that rule lacks a state that a cell has, or its grid is too small.
        """
        found, layers = given_rule(rule), pattern_layers(self)
        if found.states < self._rule.states:
            checks.check_state(leaves.highest_state(layers.leaves), found)
        return _restored(found, layers, self._generation, self._notes, self._tree.universe)

    def described(
        self,
        *,
        name: str | None = None,
        author: str | None = None,
        year: int | None = None,
        comments: Iterable[str] | str | None = None,
    ) -> "Pattern":
        """Return the same cells with other notes. Those that aren't given stay as they are.

        Args:
            name: What it is called.
            author: Who found it.
            year: When it was found.
            comments: One line of comment, or several.
        """
        changes: dict[str, Any] = {
            key: str(text) for key, text in (("name", name), ("author", author)) if text is not None
        }
        if year is not None:
            changes["year"] = whole(year, "a year")
        if comments is not None:
            changes["comments"] = (comments,) if isinstance(comments, str) else tuple(map(str, comments))
        return _pattern(self._rule, self._tree, self._generation, replace(self._notes, **changes).tidied())

    def __or__(self, other: "Pattern") -> "Pattern":
        """Return the cells of both. Where both are alive, the state is the right one's."""
        return self._combined(other, algebra.overlay)

    def __and__(self, other: "Pattern") -> "Pattern":
        """Return the left one's cells where the right one is alive."""
        return self._combined(other, algebra.inside)

    def __sub__(self, other: "Pattern") -> "Pattern":
        """Return the left one's cells where the right one is not alive."""
        return self._combined(other, algebra.outside)

    def __xor__(self, other: "Pattern") -> "Pattern":
        """Return the cells that are alive in just one."""
        return self._combined(other, algebra.either)

    def __getitem__(self, cell: tuple[int, int]) -> int:
        """Return the state of a cell, as in `pattern[x, y]`."""
        if not isinstance(cell, tuple) or len(cell) != 2:
            raise QuadratError("index a pattern as pattern[x, y], and list its cells with cells()")
        return next((state for _, _, state in self.cropped(*cell, 1, 1).cells()), 0)

    def __bool__(self) -> bool:
        return self._tree.root != 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return NotImplemented
        if self._key != other._key:
            return False
        mine, theirs = self._tree, tree_of(beside(self, other))
        with mine.universe.working():
            return algebra.window(theirs, mine.x, mine.y, mine.level).root == mine.root

    def __hash__(self) -> int:
        return hash((*self._key, self.population))

    def __repr__(self) -> str:
        population, generation = abbreviated(self.population), abbreviated(self._generation)
        return f"<Pattern in {self._rule}: population {population}, generation {generation}>"

    def _repr_png_(self) -> bytes:
        """Return a picture for Jupyter. This is the one import that points up the layers."""
        from quadrat.pictures.images import picture

        return picture([self], 480).png()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self._rule, pattern_layers(self), self._generation, self._notes)

    @property
    def _parity(self) -> int:
        return self._generation % self._tree.universe.period

    @property
    def _corner_parity(self) -> int:
        grid = grid_of(self._rule)
        return grid.corner_parity if grid else 0

    @property
    def _key(self) -> tuple[Rule, int, Box | None]:
        return self._rule, self._parity, self.bbox

    def _derived(self, make: Callable[[], Quadtree]) -> "Pattern":
        with self._tree.universe.working():
            return _on_its_grid(_pattern(self._rule, make(), self._generation, self._notes))

    def _tree_of(self, other: "Pattern") -> Quadtree:
        """Return another pattern's cells, in this one's universe."""
        if self._rule != checked_pattern(other).rule:
            raise QuadratError(f"can't combine patterns in {self._rule} and {other.rule}; use with_rule first")
        if self._parity != parity_of(other):
            raise QuadratError("in a B0 rule, can't combine an odd generation with an even one")
        return tree_of(beside(self, other))

    def _combined(self, other: "Pattern", combiner: algebra.Combiner) -> "Pattern":
        if not isinstance(other, Pattern):
            return NotImplemented
        theirs = self._tree_of(other)
        combination = self._derived(lambda: algebra.combined(self._tree, theirs, combiner))
        # Nobody named or discovered the combination, so it has no notes.
        return _pattern(self._rule, tree_of(combination), self._generation, _NO_NOTES)


# What follows is how the rest of Quadrat looks inside a pattern. It stays out of the class, whose members are public.


def tree_of(pattern: Pattern) -> Quadtree:
    return pattern._tree


def notes_of(pattern: Pattern) -> Notes:
    return pattern._notes


def parity_of(pattern: Pattern) -> int:
    """Return which of its rule's phases comes next. It is 0 unless the rule alternates, as B0 rules do."""
    return pattern._parity


def advanced_within(
    pattern: Pattern, generations: int, seconds: float, progress: Callable[[float], None] | None = None
) -> Pattern:
    """Return the pattern so many generations later, or at the generation that it has reached when the time is up."""
    checked_generation(pattern.generation + generations)
    scheduler = Scheduler(tree_of(in_current_engine(pattern)), grid_of(pattern.rule), parity_of(pattern))
    tree, done = scheduler.run(generations, seconds, progress)
    return with_tree(pattern, tree, pattern.generation + done)


def pattern_layers(pattern: Pattern) -> Layers:
    """Return a copy of the pattern's quadtree that needs no table."""
    with pattern._tree.universe.working():
        return layers_of(pattern._tree)


def beside(pattern: Pattern, other: Pattern) -> Pattern:
    """Return the other pattern, of the same rule, in the first one's universe."""
    return _moved(other, pattern._tree.universe)


def in_current_engine(pattern: Pattern) -> Pattern:
    """Return the pattern in the engine that has been entered, if one has, and in a table that keeps to the memory
    limit.
    """
    universe = universe_for(automaton_of(pattern.rule), pattern._tree.universe)
    moved = _moved(pattern, universe)
    with universe.working():
        return moved


def _moved(pattern: Pattern, universe: Universe) -> Pattern:
    if pattern._tree.universe is universe:
        return pattern
    layers = pattern_layers(pattern)
    with universe.working():
        return with_tree(pattern, construction.from_layers(universe, layers), pattern.generation)


def with_tree(pattern: Pattern, tree: Quadtree, generation: int) -> Pattern:
    """Return the same rule and notes, with other cells, which must lie on the rule's grid."""
    return _pattern(pattern.rule, tree, generation, pattern._notes)


def transformed(pattern: Pattern, symmetry: Symmetry) -> Pattern:
    return pattern._derived(lambda: algebra.transformed(pattern._tree, symmetry))


def time_reversed(pattern: Pattern) -> Pattern:
    """Return the same cells in a rule whose time runs the other way, at minus the generation."""
    rule = pattern.rule
    inverse = automaton_of(rule).inverse
    if not rule.reversible or inverse is None:
        raise QuadratError(
            f"running backwards isn't supported in {rule}; it is in the reversible ETPCAs, partitioned rules and "
            "Margolus rules, on the plane or a torus"
        )
    layers, universe = pattern_layers(pattern), pattern._tree.universe
    return _restored(with_automaton(rule, inverse), layers, -pattern.generation, pattern._notes, universe)


def make_pattern(
    rule: Rule,
    build: Callable[[Universe], Quadtree],
    generation: int = 0,
    notes: Notes = _NO_NOTES,
    near: Universe | None = None,
) -> Pattern:
    """Return the pattern whose cells `build` makes, in the rule's universe. `near` is as `universe_for`'s `beside`."""
    generation = checked_generation(whole(generation, "a generation"))
    universe = universe_for(automaton_of(rule), near)
    with universe.working():
        return _on_its_grid(_pattern(rule, build(universe), generation, notes.tidied()))


def _pattern(rule: Rule, tree: Quadtree, generation: int, notes: Notes) -> Pattern:
    pattern = object.__new__(Pattern)
    pattern._rule, pattern._tree, pattern._generation, pattern._notes = rule, tree, generation, notes
    return pattern


def _restored(rule: Rule, layers: Layers, generation: int, notes: Notes, near: Universe | None = None) -> Pattern:
    """Return the pattern that has these layers. Pickles call this by name, with the first four arguments."""
    return make_pattern(rule, lambda universe: construction.from_layers(universe, layers), generation, notes, near)


def checked_generation(generation: int) -> int:
    if abs(generation) >= _MAX_GENERATION:
        raise LimitError(f"a generation may have at most {MAX_DIGITS:,} digits")
    return generation


def _on_its_grid(pattern: Pattern) -> Pattern:
    grid = grid_of(pattern._rule)
    if grid is not None and pattern.bbox is not None:
        checks.check_on_grid(pattern.bbox, grid)
    return pattern


def checked_box(box: Iterable[int]) -> Box:
    try:
        x, y, width, height = box
    except (TypeError, ValueError):
        raise QuadratError("a region is (x, y, width, height)") from None
    if min(whole(width, "width"), whole(height, "height")) < 0:
        raise QuadratError("a box's width and height can't be negative")
    return whole(x, "x"), whole(y, "y"), int(width), int(height)


def checked_pattern(pattern: object) -> Pattern:
    if not isinstance(pattern, Pattern):
        raise QuadratError(f"a Pattern is needed, not {type(pattern).__name__}; quadrat.load makes one")
    return pattern
