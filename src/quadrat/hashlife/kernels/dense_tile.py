"""A board's tiles. Each plane is kept as the kernel's vectors, with empty rows where the border goes.

Tiles lie in rows. The kernel's first argument is the tile above, the second this one, and the fourth the one below.
"""

from functools import reduce

from llvmlite import ir

from quadrat.hashlife.kernels.frame import LONG, Value
from quadrat.hashlife.kernels.tile import Block, Tiles
from quadrat.hashlife.native.structs import PATCH_REACH

_ARGUMENTS = {-1: 0, 0: 1, 1: 3}


class BoardTiles(Tiles):
    @property
    def _vector(self) -> Value:
        return ir.VectorType(self.word, self.rows // self.vectors)

    def _load(self, dx: int, dy: int, plane: int, vector: int) -> Value:
        index = (dx * self.planes + plane) * self.vectors + vector
        return self.builder.load(self.builder.gep(self.argument(_ARGUMENTS[dy], self._vector), [LONG(index)]), align=8)

    def _only(self, rows: Value, vector: int, wanted: range) -> Value:
        """Return the cells of a vector that are in the wanted rows of the block."""
        lanes = [self.cell_bits * (y in wanted) for y in range(vector, self.rows, self.vectors)]
        return self.builder.and_(rows, self._vector(lanes))

    def read(self, plane: int) -> Block:
        block = []
        for vector in range(self.vectors):
            rows, ys = self._widened(0, plane, vector), range(vector, self.rows, self.vectors)
            for dy in (-1, 1):
                border = [y for y in ys if (y - PATCH_REACH) // self.side == dy]
                if border:
                    # All of a vector's rows in one border are in one vector of that neighbour.
                    other = self._widened(dy, plane, (border[0] - dy * self.side) % self.vectors)
                    lanes = (len(ys) + (y - dy * self.side) // self.vectors if y in border else ys.index(y) for y in ys)
                    rows = self.frame.shuffle(rows, other, lanes)
            block.append(rows)
        return block

    def _widened(self, dy: int, plane: int, vector: int) -> Value:
        return self.widened(*(self._load(dx, dy, plane, vector) for dx in (-1, 0, 1)))

    def write(self, planes: list[Block]) -> None:
        builder, inside = self.builder, range(PATCH_REACH, PATCH_REACH + self.side)
        out, changes = builder.bitcast(self.frame.out, self._vector.as_pointer()), []
        # After a single generation, a change is a difference from the cells that are overwritten, so blinkers sleep.
        is_single = builder.icmp_signed("==", self.frame.generations, LONG(1))
        before = builder.select(is_single, out, self.argument(_ARGUMENTS[0], self._vector))
        for vector in range(self.vectors):
            differences = []
            for plane, block in enumerate(planes):
                rows = self._only(block[vector], vector, inside)
                index = [LONG(plane * self.vectors + vector)]
                differences.append(builder.xor(rows, builder.load(builder.gep(before, index), align=8)))
                builder.store(rows, builder.gep(out, index), align=8)
            changes.append(reduce(builder.or_, differences))
        edges = [
            [self._only(rows, vector, wanted) for vector, rows in enumerate(changes)]
            for wanted in (inside[:PATCH_REACH], inside[-PATCH_REACH:])
        ]
        for place, block in enumerate((changes, *edges)):
            builder.store(builder.zext(self.union(block), LONG), builder.gep(self.argument(2, LONG), [LONG(place)]))
