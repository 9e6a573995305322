"""Every generation of the smallest nodes, which Hashlife itself jumps over."""

from quadrat.hashlife.native.structs import NE, NW, SE, SW, Table
from quadrat.jit.compiler import Pointer
from quadrat.jit.intrinsics import at, call_kernel


def frames(table: Table, leaves: Pointer, blocks: Pointer, count: int, last: int, parity: int, out: Pointer) -> int:
    """Write the central leaf of each block at generations 0 to `last`. A block is four indices into `leaves`."""
    width, kernel = table.leaves.width, table.kernel
    for i in range(count):
        block = at(blocks, 4 * i)
        nw, ne = at(leaves, block[NW] * width), at(leaves, block[NE] * width)
        sw, se = at(leaves, block[SW] * width), at(leaves, block[SE] * width)
        for generation in range(last + 1):
            frame = at(out, (i * (last + 1) + generation) * width)
            call_kernel(kernel.code, nw, ne, sw, se, frame, generation, parity, kernel.data)
    return 0
