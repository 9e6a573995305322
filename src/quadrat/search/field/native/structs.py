"""The structures that Python and the compiled searches share. Lists of cells are words: x, y and state for each."""

from ctypes import POINTER, Structure, c_int64
from typing import Any

from quadrat.hashlife.native.structs import Bytes, Kernel, Longs, Words

SAMPLES = 5
# What became of a pattern, or why a loop returned.
SETTLED, GROWING, UNSETTLED, FULL, PAUSED, DONE, CANDIDATE = range(7)
# What a search looks for.
STILL_LIFE, OSCILLATOR, SPACESHIP, METHUSELAH = range(4)
# The field of strips. Those at its edge, and the first and last segment of each, stay empty.
STRIP_COUNT, SEGMENTS, SEGMENT_ROWS = 191, 19, 256
# Words in one plane of a strip. The few to spare keep its neighbours' rows in other sets of the processor's cache.
COLUMN = SEGMENTS * SEGMENT_ROWS + 80
# Of the ships that are taken off the strips, and of the cells in each; the size of a table of what may be ships.
MAX_ESCAPES, MAX_SHIP_CELLS, SIGHTINGS = 64, 32, 1 << 14


def strip_width(planes: int) -> int:
    """A strip's words: a column for each plane of two buffers, and one for a trace."""
    return (2 * planes + 1) * COLUMN


def _numbers(names: str) -> tuple[tuple[str, Any], ...]:
    return tuple((name, c_int64) for name in names.split())


class Tile(Structure):
    """Its population is -1 while that isn't known."""

    _fields_ = _numbers("place queued population")


class Patch(Structure):
    """A bounded part of the plane, as tiles. Tile n has buffers 2n and 2n + 1, and `directory` names the present one.

    Tile 0 is empty, and stands wherever there is no other.
    """

    _fields_ = (
        ("kernel", Kernel),
        ("directory", Words),
        ("tiles", POINTER(Tile)),
        ("cells", Words),
        ("queue", Words),  # the tiles to step next
        ("stepping", Words),  # for each tile of a step, its number and the kernel's three words of changes
        *_numbers("planes width count capacity queued"),
        *_numbers("stride parity"),  # the stride is 2 where the background flashes
        *_numbers("work overflowed"),  # tiles stepped; whether one was wanted that didn't fit
        # While tracing: every place that has been alive, and the cells of the `traced` tiles at the start.
        ("trace", Words),
        ("start", Words),
        *_numbers("tracing traced"),
    )


class Strips(Structure):
    """A smaller part of the plane than a patch, as `strips` keeps it."""

    _fields_ = (
        ("kernel", Kernel),
        ("cells", Words),
        ("wanted", Longs),  # for each segment, the bands to step next
        ("touched", Longs),  # for each segment, the bands that have ever been wanted
        ("queue", Words),  # the segments with wanted bands
        ("used", Words),  # the segments with touched bands
        ("windows", Words),  # the first band of each window of the last step
        ("notes", Words),  # the kernel's word of changes for each
        *_numbers("planes width present"),  # the words in a strip, and where in it the present buffer begins
        *_numbers("queued used_count window_count"),
        *_numbers("work overflowed"),  # windows stepped; whether the edge was reached
        *_numbers("left top right bottom"),  # as last measured
    )


class Escape(Structure):
    """A ship that is off the strips. Its corner was at x and y in that generation, and it is next checked when due."""

    _fields_ = _numbers("shape size x y generation due")


class Groups(Structure):
    """Cells in groups. Group n is from cell starts[n] up to starts[n + 1]."""

    _fields_ = (
        ("cells", Words),
        ("starts", Words),
        ("stack", Words),
        *_numbers("count capacity"),
        *_numbers("left top right bottom"),  # of the trace that they were found in
    )


class Shape(Structure):
    """Either a periodic cluster as it lies, or a species: an object in any phase, orientation and colours.

    Both are known by a 128-bit sum over their cells. A cluster's `size` members in the arena are its species, and
    a species's are the cells of a specimen.
    """

    _fields_ = (
        *_numbers("key check period first size"),
        *_numbers("dx dy left top right bottom"),  # the box moves with it
        *_numbers("count sampled"),
    )


class Ash(Structure):
    _fields_ = (
        ("field", Patch),
        ("bench", Patch),  # where one cluster at a time is run alone
        ("strips", Strips),
        ("escapes", POINTER(Escape)),
        ("escaped_cells", Words),  # room for MAX_SHIP_CELLS of each, from its corner
        ("sightings", Longs),  # the keys of lone clusters that were seen once, or inverted if they were run
        *_numbers("escape_count"),
        ("clusters", Groups),
        ("parts", Groups),
        ("listing", Words),
        ("kept", Words),  # the field's cells at the last generation, which `settle` notes if there are none yet
        ("found", Longs),  # for each cluster, its shape and its x and y
        ("shapes", POINTER(Shape)),
        ("slots", Words),
        ("arena", Words),
        ("samples", Longs),
        *_numbers("shape_count shape_capacity slot_mask arena_used arena_capacity full"),
        ("matrices", Longs),
        ("recolourings", Bytes),  # 256 states for each
        *_numbers("matrix_count recolouring_count"),
        ("history", Longs),
        *_numbers("generation max_population max_work"),
        *_numbers("window peak kept_count"),  # that of the latest proof; the greatest population that `settle` saw
        *_numbers("key check x y"),  # of the cells last summed
    )


class Soups(Structure):
    """`count` soups, each a state for every one of `size` places."""

    _fields_ = (
        ("places", Words),
        ("states", Bytes),
        ("fates", Longs),  # for each, the generation by which it had settled, or minus GROWING or UNSETTLED
        *_numbers("size count done first_number max_generation"),
        *_numbers("max_period min_lifespan"),  # a `max_period` of 0 leaves the periods to `settle`
        *_numbers("patch_only on_patch"),  # whether to do without the shortcut; how many were run without it
    )


class Search(Structure):
    """A pattern is `size` different slots, in order, each with a value. An ETPCA has a slot for each particle."""

    _fields_ = (
        ("slots", Words),
        ("values", Words),
        ("moves", Words),  # for each symmetry and tag: a matrix, an offset, and the new tag
        ("codes", Words),
        ("cells", Words),
        *_numbers("rows columns depth value_count symmetries"),
        *_numbers("kind generations most_cells max_generation"),
        *_numbers("size remaining tested settled_by"),
    )


class Collisions(Structure):
    """`count` collisions, each the x and y of `size` cells. A paint has a state for each; the first is plain."""

    _fields_ = (
        ("places", Words),
        ("paints", Bytes),
        ("hits", Longs),  # for each, its collision and a mark for what was new in it
        *_numbers("size count done paint_count hit_count hit_capacity"),
        *_numbers("generations most_cells largest"),  # the greatest populations on the way, and of a product
        # Whether to keep products that weren't asked for, and to mark what all paints give instead of what each does.
        *_numbers("any_object any_constellation by_function"),
    )
