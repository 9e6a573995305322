"""The structures that Python and the compiled searches share. Lists of cells are words: x, y and state for each."""

from ctypes import POINTER, Structure

from quadrat.hashlife.native.structs import Bytes, Longs, RawKernel, Words
from quadrat.jit.structures import integers

# What became of a pattern, or why a loop returned.
SETTLED, GROWING, UNSETTLED, FULL, PAUSED, DONE, CANDIDATE = range(7)
# The population is sampled once in so many generations.
STRIDE = 24
# The field of strips. Those at its edge, and the first and last segment of each, stay empty.
STRIP_COUNT, SEGMENTS, SEGMENT_ROWS = 191, 19, 256
# Words in one plane of a strip. The few to spare keep its neighbours' rows in other sets of the processor's cache.
COLUMN = SEGMENTS * SEGMENT_ROWS + 80
# The heights that a window may have, in rows. With its border, each is one of the widest vectors more than the last.
WINDOW_HEIGHTS = 24, 40, 56
# A kernel's note of changes has three parts, of so many bits each.
NOTE_BITS = 16
# What stands for a state, where live cells differ.
MIXED = -1


def strip_width(planes: int) -> int:
    """Return a strip's words: a column for each plane of two buffers, and one for a trace."""
    return (2 * planes + 1) * COLUMN


class PatchTile(Structure):
    """A tile's population is -1 while that isn't known."""

    _fields_ = integers("place queued population")


class Patch(Structure):
    """A patch is a bounded part of the plane. Tile n has buffers 2n and 2n + 1, and `directory` names the present one.

    Tile 0 is empty, and stands wherever there is no other.
    """

    _fields_ = (
        ("kernel", RawKernel),
        ("directory", Words),
        ("tiles", POINTER(PatchTile)),
        ("cells", Words),
        ("queue", Words),  # the tiles to step next
        ("stepping", Words),  # for each tile of a step, its number and the kernel's three words of changes
        *integers("planes width count capacity queued"),
        *integers("stride parity"),  # the stride is 2 where the background flashes
        *integers("work overflowed"),  # tiles stepped; whether one was wanted that didn't fit
        # While tracing: every place that has been alive, and the cells of the `traced` tiles at the start.
        ("trace", Words),
        ("start", Words),
        *integers("tracing traced"),
    )


class Strips(Structure):
    """The strips are a smaller part of the plane than a patch, laid out as `strips` says."""

    _fields_ = (
        ("kernels", Longs),  # the code for each of the WINDOW_HEIGHTS that the rule has
        ("one_colour_kernels", Longs),
        *integers("table tallest"),  # the kernels' data; a bit for each band of the tallest window
        ("cells", Words),
        ("wanted", Longs),  # for each segment, the bands to step next
        ("touched", Longs),  # for each segment, the bands that have ever been wanted
        ("queue", Words),  # the segments with wanted bands
        ("used", Words),  # the segments with touched bands
        ("windows", Words),  # the first band of each window of the last step
        ("sizes", Words),  # the number of each one's height
        ("notes", Longs),  # the kernel's word of changes for each
        # In a colour variant: each segment's state, its bands that may see another, and the state that each window saw.
        ("colours", Words),
        ("mixed", Longs),
        ("seen", Words),
        *integers("is_coloured"),
        *integers("planes width present"),  # the words in a strip, and where in it the present buffer begins
        *integers("queued used_count window_count"),
        *integers("work overflowed"),  # windows stepped, a taller one counting as more; whether the edge was reached
        *integers("left top right bottom"),  # as last measured
    )


class Groups(Structure):
    """Cells are listed in groups. Group n is from cell starts[n] up to starts[n + 1]."""

    _fields_ = (
        ("cells", Words),
        ("starts", Words),
        ("stack", Words),
        *integers("count capacity"),
        *integers("left top right bottom"),  # of the trace that they were found in
    )


class KnownShape(Structure):
    """A shape is a periodic cluster as it lies, or a species: an object in any phase, orientation and colours.

    Both are known by a 128-bit sum over their cells. A cluster's `size` members in the arena are its species, and
    a species's are the cells of a specimen.
    """

    _fields_ = (
        *integers("key check period first size"),
        *integers("dx dy left top right bottom"),  # the box moves with it
        *integers("count sampled"),  # these are for a search to use as it likes
    )


class Workspace(Structure):
    """A workspace is all that one thread needs to run small patterns and to recognise what they leave."""

    _fields_ = (
        ("field", Patch),
        ("bench", Patch),  # where one cluster at a time is run alone
        ("strips", Strips),
        ("clusters", Groups),
        ("parts", Groups),
        ("listing", Words),
        ("kept", Words),  # the field's cells at the last generation, which `settle` notes if there are none yet
        ("found", Longs),  # for each cluster, its shape and its x and y
        ("shapes", POINTER(KnownShape)),
        ("slots", Words),
        ("arena", Words),
        *integers("shape_count shape_capacity slot_mask arena_used arena_capacity full"),
        ("matrices", Longs),
        ("recolourings", Bytes),  # 256 states for each
        *integers("matrix_count recolouring_count"),
        ("history", Longs),
        *integers("generation max_population max_work"),
        *integers("window peak kept_count"),  # that of the latest proof; the greatest population that `settle` saw
        *integers("key check x y"),  # of the cells last summed
    )
