"""What Python and the compiled sweep share."""

from ctypes import Structure, c_int64

from quadrat.hashlife.native.structs import Bytes, Longs

BLOCK = 256
"""This many colourings go through a circuit side by side, a byte each."""
FOUND_AT_ONCE = 16 * BLOCK


class OutcomeSweep(Structure):
    """A sweep holds the outputs that have been seen, and how far one circuit's colourings have been gone through.

    Each colouring is made of a long row and a short row, which colour different inputs. There are at least as many long
    rows as short ones, and they are the ones that go side by side.
    """

    _fields_ = (
        ("seen", Longs),  # A hash table of keys, in which 0 is an empty slot.
        ("seen_mask", c_int64),
        ("seen_count", c_int64),
        ("keys", Longs),  # Those of one block.
        ("found_rows", Longs),  # The long row and the short row of each new output.
        ("found_colours", Bytes),
        ("found_count", c_int64),
        ("is_cube", c_int64),  # Whether the rule is OctLife, and not Immigration or QuadLife.
        ("inputs", c_int64),
        ("births", c_int64),
        ("outputs", c_int64),
        ("long_count", c_int64),
        ("long_width", c_int64),
        ("long_first", c_int64),  # The input that a long row's first column colours.
        ("short_count", c_int64),
        ("short_width", c_int64),
        ("short_first", c_int64),
        ("done", c_int64),  # Counts each block of long rows with each short row.
    )
