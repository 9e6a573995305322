"""A rule: an automaton, which is its behaviour, with a name, a palette and a grid."""

import colorsys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from quadrat.errors import RuleError
from quadrat.rules import circuit, symmetry
from quadrat.rules.circuit import Circuit
from quadrat.rules.diagram import Diagram
from quadrat.rules.grid import Grid
from quadrat.rules.neighbourhoods import HEXAGONAL, Neighbourhood, Offset
from quadrat.rules.symmetry import Symmetry

if TYPE_CHECKING:
    from quadrat.rules.figures import Figure
    from quadrat.rules.weighted_sums import WeightedSums

Colour = tuple[int, int, int]

# Okabe and Ito's colours, which colour-blind eyes can tell apart, after black and white.
_DISTINCT: tuple[Colour, ...] = (
    *((230, 159, 0), (86, 180, 233), (0, 158, 115), (204, 121, 167)),
    *((240, 228, 66), (0, 114, 178), (213, 94, 0), (255, 255, 255)),
)
BLACK, WHITE = (0, 0, 0), (255, 255, 255)


class Automaton:
    """A transition known only by its diagram. Each built-in family is a subclass that knows more.

    The rest of Quadrat asks an automaton what it can do, through the members below, and never which class it is.

    A subclass need not have a diagram. Then it doesn't call `__init__`, sets `states` and `neighbourhood` itself,
    and overrides `digest`, `outcome` and `symmetries`.
    """

    family = "table"
    """For people to read. No code should branch on it."""
    name: str | None = None
    """The built-in name of this behaviour, if it has one."""
    caveat: str | None = None
    """What to warn a user of on choosing the rule."""
    radius = 1
    """How far away, along either axis, a cell can be and still affect the next state. It is the speed of light."""
    particle_bits = 0
    """How many particles a cell can hold, where each bit of its state is one. It is 0 in other rules."""
    particle_letters = ""
    """The name of the particle that each bit stands for, from the lowest."""
    figures: tuple["Figure", ...] = ()
    """In a colour variant, the figures on whose vertices its colours lie."""
    sums: "WeightedSums | None" = None
    """In a rule that reaches beyond the nine nearest cells, what it adds up. To run it, use those of its `phases`."""
    needs_rule_file = False
    """Whether it is a built-in rule that Golly 5 can't run from its name alone."""
    can_alternate = False
    """Whether it can be half of an alternating rule. It must then have a circuit."""
    checkered = False
    """Whether cells at which x + y is odd have another transition, so that a pattern moved by one cell is another."""
    has_blocks = False
    """Whether it is a Margolus rule, or the emulator of one."""
    block_parity = 0
    """In a Margolus rule, the parity of x and y at the blocks' top-left cells in even generations."""

    def __init__(self, diagram: Diagram, neighbourhood: Neighbourhood) -> None:
        self.diagram = diagram
        self.states = diagram.states
        self.neighbourhood = neighbourhood

    @cached_property
    def diagram(self) -> Diagram:
        """Return the transition on the nine nearest cells. This is reached only where `__init__` was given none."""
        raise RuleError(
            f"{self.family} rules are not one transition on the nine nearest cells, so they have no table or tree"
        )

    @property
    def digest(self) -> str:
        """Return 32 hexadecimal digits that identify the behaviour. They are stored, so they must never change."""
        return self.diagram.digest

    def outcome(self, cells: Mapping[Offset, int]) -> int:
        """Return the centre's next state. Cells that aren't given are in state 0."""
        return self.diagram.outcome(cells)

    @property
    def lattice(self) -> str:
        return "hexagonal" if self.neighbourhood == HEXAGONAL else "square"

    @property
    def has_square_cells(self) -> bool:
        """Return whether the lattice is square.

        Hexagons and triangles are held on a skewed square grid, so their directions and mirrors differ.
        """
        return self.lattice == "square"

    @property
    def has_quiet_background(self) -> bool:
        """Return whether empty space stays empty."""
        return not self.outcome({})

    @property
    def truth_table(self) -> int | None:
        """Return a bit for each case that gives a live cell, if this is a two-state rule on the nine cells."""
        return None

    @property
    def transition_groups(self) -> list[frozenset[int]] | None:
        """Return the sets of cases that every rule in this notation treats alike, where the notation has such sets."""
        return None

    @property
    def takes_colours(self) -> bool:
        """Return whether it has colour variants."""
        return self.truth_table is not None and self.has_quiet_background

    @property
    def uncoloured(self) -> "Automaton | None":
        """Return the two-state rule that a colour variant's shapes follow."""
        return None

    @cached_property
    def emulator(self) -> "Automaton | None":
        """Return the automaton that the engine runs in place of a Margolus rule."""
        return None

    @property
    def unmarked(self) -> "Automaton | None":
        """Return the two-state rule under the marks of a History, Super or Investigator rule."""
        return None

    @property
    def unmarked_states(self) -> tuple[int | None, ...]:
        """Return what each state is in `unmarked`: 0, 1, or None where it really changes the evolution."""
        return ()

    def child(self, parents: tuple[int, ...]) -> int:
        """Return the state born to parents in these states. Only a colour variant has a choice."""
        return 1

    @property
    def apgcode_values(self) -> list[int]:
        """Return the number whose bits stand for each state in an apgcode."""
        return list(range(self.states))

    @property
    def phases(self) -> tuple["Automaton", ...]:
        """Return what the engine runs: one automaton, or one for even generations and one for odd."""
        return (self,)

    @cached_property
    def inverse(self) -> "Automaton | None":
        """Return what undoes a generation, where that is known."""
        return None

    def felt(self, offset: Offset) -> int:
        """Return the bits of a neighbour's state that a cell's next state can depend on."""
        return -1

    def circuit(self) -> Circuit:
        """Return the transition as gates. Raise CircuitTooLarge where a table is the better kernel."""
        # A large table's circuit loses to look-ups well before a family's does, having no structure.
        return circuit.from_diagram(self.diagram, limit=circuit.MAX_GATES // 5)

    @property
    def motions(self) -> tuple[Symmetry, ...]:
        """Return every rotation and reflection of the lattice, whether or not the transition respects it."""
        return symmetry.HEXAGONAL if self.lattice == "hexagonal" else symmetry.SQUARE

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return symmetry.respected(self.diagram, self.motions)

    @property
    def chiral(self) -> bool:
        """Return whether it respects no reflection, so that a pattern's mirror image evolves in another way."""
        return not any(each.mirrored for each in self.symmetries)

    @property
    def mirror_name(self) -> str | None:
        """Return the name of the rule that a chiral rule's mirror images follow, where that is known."""
        return None

    def check_grid(self, grid: Grid) -> None:
        """Raise RuleError if the rule can't run on this bounded grid."""

    @cached_property
    def recolourings(self) -> tuple[tuple[int, ...], ...]:
        """Return permutations of the states that generate the exchanges of colours which the rule respects."""
        return ()

    @property
    def palette(self) -> tuple[Colour, ...]:
        live = self.states - 1
        if live <= len(_DISTINCT):
            return (BLACK, WHITE) if live == 1 else (BLACK, *_DISTINCT[:live])
        hues = (colorsys.hsv_to_rgb(state / live, 0.7, 1.0 - 0.25 * (state % 2)) for state in range(live))
        return (BLACK, *((round(255 * r), round(255 * g), round(255 * b)) for r, g, b in hues))


class Backwards(Automaton):
    """What undoes a generation of a reversible automaton. Each family's subclass gives the transition."""

    forwards: Automaton

    @cached_property
    def inverse(self) -> Automaton:
        return self.forwards

    @cached_property
    def phases(self) -> tuple[Automaton, ...]:
        """Return the backward steps in turn. The step back from an even generation undoes the step from an odd one."""
        if self.forwards.has_quiet_background:
            return (self,)
        return tuple(phase.inverse for phase in reversed(self.forwards.phases) if phase.inverse)


def gradient(first: Colour, last: Colour, count: int) -> list[Colour]:
    steps = max(count - 1, 1)
    channels = [[a + (b - a) * step // steps for step in range(count)] for a, b in zip(first, last, strict=True)]
    return list(zip(*channels, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """A rule of a cellular automaton. Two are equal when they behave alike on the same grid.

    Get one from `quadrat.load_rule` or `Pattern.rule`.
    """

    _name: str
    _automaton: Automaton
    _colours: dict[int, Colour] = field(default_factory=dict)
    _grid: Grid | None = None
    _definition: str | None = None
    """The text of the rule's file, unless it is built in."""
    _decoration: str = ""
    """Sections of other rule files that give it colours, icons and names of states."""
    _caveat: str | None = None
    """What to warn a user of in its file."""

    @property
    def name(self) -> str:
        """Return Golly's spelling, where it has one, with the bounded grid if there is one."""
        return f"{self._name}:{self._grid}" if self._grid else self._name

    @property
    def states(self) -> int:
        return self._automaton.states

    @property
    def digest(self) -> str:
        """Return 32 hexadecimal digits that identify the behaviour, whatever the name, palette or grid."""
        return self._automaton.digest

    @property
    def palette(self) -> tuple[Colour, ...]:
        """Return the red, green and blue of each state, from 0 to 255."""
        return tuple(self._colours.get(state, usual) for state, usual in enumerate(self._automaton.palette))

    @property
    def lattice(self) -> str:
        """Return the shape of its cells: "square", "hexagonal" or "triangular"."""
        return self._automaton.lattice

    @property
    def bounded(self) -> bool:
        """Return whether it runs on a bounded grid, such as a torus, and not on the infinite plane."""
        return self._grid is not None

    @property
    def reversible(self) -> bool:
        """Return whether its patterns can be run backwards."""
        # Grids other than the torus lose or mirror what crosses their edges.
        return self._automaton.inverse is not None and (self._grid is None or self._grid.kind == "T")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        return self.digest == other.digest and self._grid == other._grid

    def __hash__(self) -> int:
        return hash(self.digest)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Rule {self.name}>"


def built_in(automaton: Automaton) -> Rule:
    assert automaton.name is not None
    return Rule(automaton.name, automaton)


# What follows is how the rest of Quadrat looks inside a rule. It stays out of the class, whose members are public.


def automaton_of(rule: Rule) -> Automaton:
    return rule._automaton  # noqa: SLF001, RUF100


def grid_of(rule: Rule) -> Grid | None:
    return rule._grid  # noqa: SLF001, RUF100


def file_text_of(rule: Rule) -> str | None:
    """Return the text of the rule's file, or None if it is built in."""
    return rule._definition  # noqa: SLF001, RUF100


def decoration_of(rule: Rule) -> str:
    return rule._decoration  # noqa: SLF001, RUF100


def caveats_of(rule: Rule) -> list[str]:
    """Return what to warn a user of on choosing the rule."""
    return [caveat for caveat in (rule._caveat, automaton_of(rule).caveat) if caveat]  # noqa: SLF001, RUF100


def on_grid(rule: Rule, grid: Grid | None) -> Rule:
    if grid:
        automaton_of(rule).check_grid(grid)
    return replace(rule, _grid=grid)


def with_automaton(rule: Rule, automaton: Automaton) -> Rule:
    """Return the same name, colours and grid, with another behaviour."""
    return replace(rule, _automaton=automaton)


def unmarked_rule(rule: Rule) -> Rule | None:
    """Return the two-state rule under a History, Super or Investigator rule, on the same grid."""
    plain = automaton_of(rule).unmarked
    return on_grid(built_in(plain), grid_of(rule)) if plain else None


def name_without_grid(rule: Rule) -> str:
    return rule._name  # noqa: SLF001, RUF100
