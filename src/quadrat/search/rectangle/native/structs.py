"""What Python and the compiled rectangle search share."""

from ctypes import Structure

from quadrat.hashlife.native.structs import Words
from quadrat.jit.structures import integers

# What a search looks for.
STILL_LIFE, OSCILLATOR, SPACESHIP, METHUSELAH = range(4)


class Rectangle(Structure):
    """A pattern in a rectangle is `size` different slots, in order, each with a value. A particle has its own slot."""

    _fields_ = (
        ("slots", Words),
        ("values", Words),
        ("moves", Words),  # for each symmetry and tag: a matrix, an offset, and the new tag
        ("codes", Words),
        ("cells", Words),
        *integers("rows columns depth value_count symmetries"),
        *integers("kind generations most_cells max_generation"),
        *integers("size remaining tested settled_by"),
    )
