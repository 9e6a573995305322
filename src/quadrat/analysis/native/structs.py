"""What Python and the compiled analysis share."""

from ctypes import Structure, c_int64

from quadrat.hashlife.native.structs import Bytes, Longs, Words

# The nine cells around a site are numbered from the south-east to the north-west, as the bits of a MAP rule are.
AROUND, CENTRE, CASES = 9, 4, 512
NOT_YET_KNOWN = 255

# A site is six words. The last three say how far the rows below, level with and above it have been read.
X, Y, CASE, READ, SITE_WORDS = 0, 1, 2, 3, 6
SITES_AT_ONCE = 256

MEETING_WORDS = 1 + AROUND
RECENT_MEETINGS = 1 << 10

# Why watching stopped.
RETURNED, ENDED, NO_ROOM, DISORDERED = range(4)


def _numbers(names: str) -> tuple[tuple[str, type[c_int64]], ...]:
    return tuple((name, c_int64) for name in names.split())


class Sweep(Structure):
    """A rule's transition, and how far a sweep over one generation's cells has come."""

    _fields_ = (
        ("nodes", Words),  # for each node of the diagrams: which of the nine cells it reads, and then its children
        ("roots", Longs),  # for each parity
        ("outcomes", Bytes),  # in a two-state rule, for each parity and case; filled in as cases are met
        ("felt", Longs),  # for each of the nine cells, the bits of its state that matter
        ("sites", Longs),
        *_numbers("site_count states stride"),
        *_numbers("x y case"),  # of the latest site
        *_numbers("above level below"),  # the next cell in each of the three rows around it
        *_numbers("above_end level_end below_end stop"),
    )


class Watch(Structure):
    """A history being written: `count` generations so far, from one of parity `parity`."""

    _fields_ = (
        *_numbers("count parity"),
        *_numbers("longest most_cells until_return"),  # when to stop
        *_numbers("room group"),  # the cells that there is room for; in `find_periods`, the group in hand
        *_numbers("stepped"),  # the cells that have been stepped, over all generations
    )


class Trace(Structure):
    """The places that have been alive, as squares of bits that are found by their corners."""

    _fields_ = (
        ("corners", Longs),  # for each square, the x and y of its top-left cell
        ("bits", Longs),
        ("slots", Words),  # a hash table of the squares' numbers, counted from 1
        *_numbers("slot_mask count capacity"),
    )
