"""What Python and the compiled collision search share."""

from ctypes import Structure

from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.structures import integers


class Collisions(Structure):
    """A batch has `count` collisions of `size` cells. A colouring has a state for each cell, and the first is plain."""

    _fields_ = (
        ("places", Words),  # The x and y of each cell.
        ("colourings", Bytes),
        ("hits", Longs),  # For each hit, its collision and a mark for what was new in it.
        *integers("size count done colouring_count hit_count hit_capacity"),
        # The limits: of time, of the population on the way, and of the product's population.
        *integers("generations most_cells largest"),
        # Whether to keep products that weren't asked for, and to give one mark for all the colourings together.
        *integers("any_object any_constellation by_function"),
    )
