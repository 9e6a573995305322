"""Margolus rules, which replace each block of 2 by 2 cells by looking it up in a table.

    1 2     A block's number is the sum of its live cells' bits. In even generations the blocks' top-left cells
    4 8     have even x and y, and in odd generations odd x and y.

So a cell's fate depends on where and when it is, which Hashlife can't allow. The engine therefore runs `CornerCells`,
an ordinary rule in which each live cell's state says which corner of its block it is in.
"""

import re
from dataclasses import replace
from functools import cached_property
from typing import NoReturn

import xxhash

from quadrat.errors import RuleError
from quadrat.rules import diagram, symmetry
from quadrat.rules.circuit import Circuit
from quadrat.rules.diagram import Diagram
from quadrat.rules.grid import Grid
from quadrat.rules.neighbourhoods import MOORE, Neighbourhood, Offset
from quadrat.rules.rule import Automaton
from quadrat.rules.symmetry import Piece, Symmetry

Table = tuple[int, ...]

CORNERS = ((0, 0), (1, 0), (0, 1), (1, 1))
"""Where each bit of a block lies in it. In `CornerCells`, the state of a live cell is 1 more than its place here."""
_BLOCKS, _FULL = 16, 15


class Margolus(Automaton):
    """A Margolus rule as users see it, with two states. It has no transition of its own, but an `emulator`."""

    family = "Margolus"
    states = 2
    neighbourhood = Neighbourhood("Margolus", MOORE.ring)
    has_blocks = True
    has_quiet_background = True

    def __init__(self, tables: tuple[Table, ...], name: str | None = None, block_parity: int = 0) -> None:
        """There is one table, or one for even generations and one for odd. Each must keep an empty block empty."""
        self.tables, self.name, self.block_parity = tables, name, block_parity

    @cached_property
    def emulator(self) -> Automaton:
        return CornerCells(self.tables)

    @property
    def phases(self) -> tuple[Automaton, ...]:
        """Return two phases, since the blocks move even where the table is the same."""
        return self, self

    @cached_property
    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(f"Margolus {self.block_parity} {self.tables}".encode())

    @property
    def diagram(self) -> NoReturn:
        raise RuleError("this doesn't work in Margolus rules, where a cell's fate depends on its place in its block")

    def circuit(self) -> Circuit:
        return self.diagram

    @cached_property
    def inverse(self) -> Automaton | None:
        """Return the rule that undoes the step before, which used the other blocks and the other table."""
        if any(len(set(table)) < _BLOCKS for table in self.tables):
            return None
        tables = tuple(tuple(map(table.index, range(_BLOCKS))) for table in reversed(self.tables))
        return Margolus(tables, block_parity=1 - self.block_parity)

    @property
    def motions(self) -> tuple[Symmetry, ...]:
        """Return the motions about the top-left corner of cell (0, 0), which take blocks to blocks."""
        motions = []
        for motion in symmetry.SQUARE:
            x, y = motion(1, 1)
            motions.append(replace(motion, pieces=(Piece((min(x, 0), min(y, 0)), (0, 1)),)))
        return tuple(motions)

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return tuple(motion for motion in self.motions if _respects(self.tables, motion))

    def check_grid(self, grid: Grid) -> None:
        if grid.kind not in "PT" or any(size % 2 for size in (grid.width, grid.height, grid.x_shift, grid.y_shift)):
            raise RuleError(f"bounded grid {grid}: a Margolus rule needs a plane or torus with even sides and shifts")


class CornerCells(Automaton):
    """A Margolus rule on the nine nearest cells. A dead cell tells where its block is from its live neighbours."""

    family = "Margolus corners"
    states = 1 + len(CORNERS)
    neighbourhood = MOORE
    has_blocks = True

    def __init__(self, tables: tuple[Table, ...]) -> None:
        self.tables = tables

    @cached_property
    def phases(self) -> tuple[Automaton, ...]:
        return tuple(CornerCells((table,)) for table in self.tables) if self.tables[1:] else (self,)

    @cached_property
    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(f"Margolus corners {self.tables}".encode())

    @cached_property
    def diagram(self) -> Diagram:
        """Return the transition. Its summary is the block that the centre would be in, for each corner."""

        def read(blocks: tuple[int, ...], cell: Offset, state: int) -> tuple[int, ...]:
            if not state:
                return blocks
            x, y = CORNERS[state - 1]
            centre = x - cell[0], y - cell[1]
            return tuple(block | (corner == centre) << state - 1 for corner, block in zip(CORNERS, blocks, strict=True))

        def outcome(blocks: tuple[int, ...]) -> int:
            return _next_state(sum(self.tables[0][block] & 1 << corner for corner, block in enumerate(blocks)))

        start: tuple[int, ...] = (0,) * len(CORNERS)
        return diagram.from_summaries(self.states, start, read, outcome)

    def circuit(self) -> Circuit:
        circuit, alive_as = Circuit(self.states), []
        at_corner = [circuit.among({state}) for state in range(1, self.states)]
        for corner, (own_x, own_y) in enumerate(CORNERS):
            block = [circuit.at(each, (x - own_x, y - own_y)) for each, (x, y) in zip(at_corner, CORNERS, strict=True)]
            alive_as.append(circuit.switch(block, [after >> corner & 1 for after in self.tables[0]]))
        states = [_next_state(corners) for corners in range(_BLOCKS)]
        return circuit.finish(circuit.translate(alive_as, states, len(circuit.planes)))

    @property
    def motions(self) -> tuple[Symmetry, ...]:
        return tuple(
            replace(motion, pieces=(Piece((0, 0), (0, *(1 + corner for corner in _moved_corners(motion)))),))
            for motion in symmetry.SQUARE
        )

    @cached_property
    def symmetries(self) -> tuple[Symmetry, ...]:
        return tuple(motion for motion in self.motions if _respects(self.tables, motion))


def _next_state(corners: int) -> int:
    """Return the state of a cell that comes out alive as these corners. In a real pattern there is at most one.

    The blocks then move by one cell each way, which puts the cell in the opposite corner.
    """
    return len(CORNERS) + 1 - corners.bit_length() if corners else 0


def _moved_corners(motion: Symmetry) -> list[int]:
    """Return the corner that each corner of a block goes to."""
    from_middle = [(2 * x - 1, 2 * y - 1) for x, y in CORNERS]
    return [from_middle.index(motion(*corner)) for corner in from_middle]


def _respects(tables: tuple[Table, ...], motion: Symmetry) -> bool:
    corners = _moved_corners(motion)
    moved = [sum((block >> old & 1) << new for old, new in enumerate(corners)) for block in range(_BLOCKS)]
    return all(table[moved[block]] == moved[table[block]] for table in tables for block in range(_BLOCKS))


def parse_margolus(text: str) -> Margolus | None:
    """Return the rule that LifeViewer's or MCell's spelling gives, or None if the text is neither."""
    match = re.fullmatch(r"M(?:S,D)?([0-9]+[,;][0-9,;]*)", "".join(text.upper().split()))
    if not match:
        return None
    numbers = re.split("[,;]", match[1].rstrip(";"))
    if len(numbers) != _BLOCKS or not all(re.fullmatch("0?[0-9]|1[0-5]", number) for number in numbers):
        raise RuleError("a Margolus rule has sixteen numbers from 0 to 15")
    table = tuple(map(int, numbers))
    name = "M" + ",".join(map(str, table))
    if not table[0]:
        return Margolus((table,), name)
    if (table[0], table[_FULL]) != (_FULL, 0):
        raise RuleError("its first number must be 0, or else be 15 with 0 last, so that empty space comes back")
    # The background flashes, so odd generations are held complemented.
    return Margolus((tuple(_FULL - block for block in table), table[::-1]), name)
