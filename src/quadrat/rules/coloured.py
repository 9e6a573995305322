"""Niemiec's colour variants: a Life-like rule whose live cells carry a colour from each of some figures.

Life and death ignore colour, a survivor keeps its colours, and a newborn cell gets each colour from its
parents' by that figure's rule. State 1 + c1 + n1*c2 + ... has colour c1 of the first figure's n1, and so on.
"""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np

from quadrat.errors import RuleError
from quadrat.rules import diagram
from quadrat.rules.circuit import ZERO, Circuit, plane_count
from quadrat.rules.diagram import Diagram
from quadrat.rules.figures import FALLBACK, MAX_COLOURS, Figure, parse_figure, regular_figures
from quadrat.rules.life_circuit import BITS, CASES, count_to_three, next_alive
from quadrat.rules.lifelike import TwoState
from quadrat.rules.neighbourhoods import CELLS, CENTRE, Offset
from quadrat.rules.rule import Automaton, Rule, automaton_of, built_in
from quadrat.rules.rulestrings import parse_rulestring
from quadrat.rules.symmetry import Symmetry

_FAMOUS = {
    "Immigration": "Colour_B3S23_Line",
    "QuadLife": "Colour_B3S23_Tetrahedron",
    "OctLife": "Colour_B3S23_Cube",
}

# Lower than a table's limit, because each branch here costs more to work out.
_MAX_BRANCHES = 4_000_000

Parents = tuple[int, ...]


class Coloured(Automaton):
    family = "colour"
    needs_rule_file = True

    def __init__(self, plain: TwoState, figures: Sequence[Figure]) -> None:
        self.plain, self.figures = plain, tuple(figures)
        name = "_".join(["Colour", str(plain.name).replace("/", ""), *(figure.name for figure in figures)])
        self.name = next((famous for famous, spelt in _FAMOUS.items() if spelt == name), name)
        self._colours = math.prod(figure.colours for figure in figures)
        self._places = [math.prod(figure.colours for figure in figures[:i]) for i in range(len(figures))]
        self._births = birth_counts(plain)
        self._most = max(self._births, default=0)
        self._check_size()
        self._children = [self._children_on(figure) for figure in figures]
        self._falls_back = [FALLBACK in children.values() for children in self._children]
        self.caveat = self._caveat()
        super().__init__(self._diagram(), plain.neighbourhood)

    def _check_size(self) -> None:
        if self.plain.table & 1:
            raise RuleError("a colour variant can't have B0: a cell born without parents has no colour")
        if self._colours > MAX_COLOURS:
            raise RuleError(f"it has {self._colours:,} live states, and the limit is {MAX_COLOURS}")
        # The diagram must tell apart every set of parents that still lacks one.
        unfinished = math.comb(self._colours + self._most - 1, self._colours) if self._most else 0
        if unfinished * (self._colours + 1) * (len(CELLS) - self._most) > _MAX_BRANCHES:
            raise diagram.too_large(_MAX_BRANCHES)

    def _children_on(self, figure: Figure) -> dict[Parents, int]:
        children: dict[Parents, int] = {}
        for count in self._births:
            sets = itertools.combinations_with_replacement(range(figure.colours), count)
            while parents := list(itertools.islice(sets, 1 << 14)):
                children.update(zip(parents, figure.children(np.array(parents)).tolist(), strict=True))
        return children

    def _caveat(self) -> str | None:
        for figure, children in zip(self.figures, self._children, strict=True):
            for parents, child in children.items():
                if child == FALLBACK:
                    return (
                        f"in {self.name}, parents of colours {', '.join(str(c + 1) for c in parents)} single out "
                        f"no vertex of {figure.name}, so such births fall back to colour 1"
                    )
        return None

    @property
    def uncoloured(self) -> TwoState:
        return self.plain

    def child(self, parents: Parents) -> int:
        state = 1
        for figure, place, children in zip(self.figures, self._places, self._children, strict=True):
            colours = tuple(sorted([(parent - 1) // place % figure.colours for parent in parents]))
            state += place * max(children[colours], 0)
        return state

    def _diagram(self) -> Diagram:
        """Build the decision diagram.

        A summary is the plain rule's diagram node so far, and the states that may yet matter.
        """
        plain, most = self.plain.diagram, self._most
        ring = self.plain.neighbourhood.ring
        child = cache(self.child)
        # The state is final once it is an int: a survivor's own, or the child of a full set of parents.
        Summary = tuple[int, Parents | int]

        def read(summary: Summary, cell: Offset, state: int) -> Summary:
            reference, known = summary
            reference = plain.step(reference, cell, state > 0)
            if reference == 0:
                return 0, 0
            if not state or isinstance(known, int) or cell not in (CENTRE, *ring):
                return reference, known
            if cell == CENTRE:
                return reference, state
            parents = tuple(sorted((*known, state)))
            return reference, child(parents) if len(parents) == most else parents

        def outcome(summary: Summary) -> int:
            return summary[1] if isinstance(summary[1], int) else child(summary[1])

        start: Summary = (plain.root, ())
        return diagram.from_summaries(self._colours + 1, start, read, outcome)

    def circuit(self) -> Circuit:
        circuit = Circuit(self.states)
        planes, live_states = circuit.planes, range(self._colours)
        alive = circuit.among(range(1, self.states))
        lives = next_alive(circuit, alive, self.plain.table)
        if self._births == [3] and [figure.name for figure in self.figures] == ["Tetrahedron"]:
            return self._four_colours(circuit, alive, lives)
        born = []
        for figure, place, children in zip(self.figures, self._places, self._children, strict=True):
            colours = [None, *(state // place % figure.colours for state in live_states)]
            if self._births == [3] and figure.colours == 2:
                # The child has the second colour if two of its parents do.
                (second,) = circuit.translate(planes, [0, *colours[1:]], 1)
                born.append(count_to_three(circuit, second, self.plain.neighbourhood.ring)[1])
                continue
            own = circuit.translate(planes, colours, plane_count(figure.colours))
            born += self._inherit(circuit, alive, own, figure.colours, children)
        newborn = circuit.translate(born, list(self._states_by_colour_bits()), len(planes))
        kept = (circuit.select(alive, old, new) for old, new in zip(planes, newborn, strict=True))
        return circuit.finish([circuit.select(lives, bit, ZERO) for bit in kept])

    def _four_colours(self, circuit: Circuit, alive: int, lives: int) -> Circuit:
        """Finish QuadLife's circuit by counting, in a third of the gates that picking out the parents takes.

        A colour is the low two bits of its state, so state 4 is 00. A child's bits are those of most of its parents,
        inverted if all three differ. The exclusive-or of the parents is the colour that is missing if they all
        differ, and otherwise the only one that an odd number of them have. So state 4's parity tells which is so.
        """
        ring = self.plain.neighbourhood.ring
        counts = [count_to_three(circuit, plane, ring) for plane in circuit.planes]
        all_differ = circuit.gate(lambda low, high, fourth: fourth ^ ~(low | high), *(odd for odd, _ in counts))
        bits = []
        for plane, (_, most) in zip(circuit.planes[:2], counts, strict=False):
            newborn = circuit.gate(lambda most, differ: most ^ differ, most, all_differ)
            bits.append(circuit.select(lives, circuit.select(alive, plane, newborn), ZERO))
        return circuit.finish([*bits, circuit.gate(lambda lives, low, high: lives & ~(low | high), lives, *bits)])

    def _inherit(
        self, circuit: Circuit, alive: int, own: list[int], colours: int, children: dict[Parents, int]
    ) -> list[int]:
        """Return the bits of a newborn cell's colour on one figure."""
        # Each live neighbour pushes its colour onto a stack, which leaves the parents on top.
        stack: list[list[int]] = []
        for cell in self.plain.neighbourhood.ring:
            present = circuit.at(alive, cell)
            pushed = [[circuit.at(bit, cell) for bit in own], *stack][: self._most]
            stack = [
                [circuit.select(present, new, old) for new, old in zip(after, before, strict=True)]
                for after, before in zip(pushed, [*stack, *pushed[len(stack) :]], strict=False)
            ]

        @cache
        def child(parents: Parents, count: int) -> list[int]:
            if len(parents) == count:
                return [max(children[parents], 0) >> i & 1 for i in range(len(own))]
            cases = [child(tuple(sorted((*parents, colour))), count) for colour in range(colours)]
            return [circuit.switch(stack[len(parents)], column) for column in zip(*cases, strict=True)]

        first, *others = self._births or [0]
        bits = child((), first) if first else own
        ring = sum(BITS[cell] for cell in self.plain.neighbourhood.ring)
        for count in others:
            exactly = sum(1 << case for case in range(CASES) if (case & ring).bit_count() == count)
            test = next_alive(circuit, alive, exactly)
            bits = [circuit.select(test, new, old) for new, old in zip(child((), count), bits, strict=True)]
        return bits

    def _states_by_colour_bits(self) -> Iterator[int | None]:
        """Yield the state for each value of all the figures' colour bits, the first figure's lowest."""
        figures, places = self.figures[::-1], self._places[::-1]
        for colours in itertools.product(*(range(1 << plane_count(figure.colours)) for figure in figures)):
            exists = all(colour < figure.colours for colour, figure in zip(colours, figures, strict=True))
            yield (1 + sum(colour * place for colour, place in zip(colours, places, strict=True)) if exists else None)

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return self.plain.symmetries

    @cached_property
    def recolourings(self) -> tuple[tuple[int, ...], ...]:
        # Axis i of this array is figure i, so moving things along or between axes recolours.
        states = np.arange(1, self.states).reshape([figure.colours for figure in self.figures], order="F")
        images = []
        for axis, figure in enumerate(self.figures):
            images += [states.take(exchange, axis) for exchange in figure.exchanges(self._falls_back[axis])]
            images += [states.swapaxes(axis, i) for i in range(axis) if self.figures[i].name == figure.name]
        return tuple((0, *image.ravel(order="F").tolist()) for image in images)


def birth_counts(plain: TwoState) -> list[int]:
    ring = sum(BITS[cell] for cell in plain.neighbourhood.ring)
    return sorted({case.bit_count() for case in range(CASES) if not case & ~ring and plain.table >> case & 1})


def parse_coloured(text: str) -> Coloured | None:
    """Read Immigration, QuadLife, OctLife, or Colour_RULE_FIGURE with as many figures as wanted."""
    text = next((spelt for famous, spelt in _FAMOUS.items() if famous.lower() == text.lower()), text)
    prefix, *parts = text.split("_")
    if prefix.lower() not in ("colour", "color"):
        return None
    has_rule = parts and re.match("b[0-9s]", parts[0].lower())
    plain = parse_rulestring(parts.pop(0) if has_rule else "B3/S23")
    if not isinstance(plain, TwoState) or not parts:
        raise RuleError("write a colour variant as Colour_RULE_FIGURE, like Colour_B34S34_Polygon5")
    if len(parts) >= MAX_COLOURS.bit_length():
        raise RuleError(f"{len(parts)} colourings make more than {MAX_COLOURS} live states, which is the limit")
    return Coloured(plain, [parse_figure(part) for part in parts])


def quad_variant(plain: Rule) -> Rule:
    """Return a two-state rule in QuadLife's four colours."""
    return variant_of(plain, "Tetrahedron")


@lru_cache(maxsize=8)
def variant_of(plain: Rule, figure: str) -> Rule:
    variant = parse_coloured(f"Colour_{str(automaton_of(plain).name).replace('/', '')}_{figure}")
    assert variant is not None
    return built_in(variant)


def guess_coloured(plain: TwoState, transition: Diagram) -> Iterator[Coloured]:
    """Yield the variants of `plain` on regular figures that agree with a transition on a sample of births."""
    births = [case for case in range(CASES) if not case & BITS[CENTRE] and plain.table >> case & 1]
    if not births:
        return
    ring = plain.neighbourhood.ring
    draw = np.random.default_rng(0)
    samples = []
    for case in draw.choice(births, 60).tolist():
        cells = {cell: int(draw.integers(1, transition.states)) for cell in ring if case & BITS[cell]}
        samples.append((np.array([list(cells.values())]) - 1, transition.outcome(cells) - 1))

    def factorings(place: int) -> Iterator[list[Figure]]:
        left = (transition.states - 1) // place
        if left == 1:
            yield []
        for size in (size for size in range(left, 1, -1) if left % size == 0):
            for figure in map(parse_figure, regular_figures(size)):
                if all(
                    max(figure.children(parents // place % size)[0], 0) == child // place % size
                    for parents, child in samples
                ):
                    yield from ([figure, *rest] for rest in factorings(place * size))

    if all(child >= 0 for _, child in samples):
        yield from (Coloured(plain, figures) for figures in itertools.islice(factorings(1), 8))
