"""What Python and the compiled tracer share."""

from ctypes import Structure, c_int64

from quadrat.hashlife.native.structs import Bytes, Longs, Words

SIDE = 64
MAX_NODES = 4096

# The columns of a salvo's result. A variety of 0 means that it was not traced.
VARIETY, FINGERPRINT, GENERATIONS, OFFSET, BIRTHS, RESULT_WORDS = range(6)


class TracerState(Structure):
    _fields_ = (
        ("table", Bytes),  # The rule, by the nine cells: bit 3 * dy + dx is the cell at (dx - 1, dy - 1).
        ("rows", Longs),  # Three boards of SIDE rows: this generation and the two before it, in rotation.
        ("owners", Words),  # The node of each live cell.
        ("parents", Words),  # Three for each node.
        ("samples", Longs),  # For each node, its colour's two bits in 64 random colourings of the inputs.
        ("numbers", Words),  # What each node is called in the circuit that is written out.
        ("outputs", Words),
        ("nodes", c_int64),
        ("cells", c_int64),  # Of the input.
        ("gliders", c_int64),
        ("images", Longs),  # For each image of the product and each cell: x and y from its first cell, and its case.
        ("product_cells", c_int64),
        ("circuits", Words),  # Each is its births' parents and then its outputs.
        ("used", c_int64),
        ("room", c_int64),
    )
