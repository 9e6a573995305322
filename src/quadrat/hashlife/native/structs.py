"""The structures that Python and the compiled code share. Those named Raw are what a Python class hands over.

A reference is an int32. Nodes are positive and leaves negative, so the two never collide, and 0 is the
empty square of any size. Values from FIRST_CODE up are not references.
"""

from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8

from quadrat.jit.memory import WORDS_IN_A_CACHE_LINE

# A node is five words: its quarters and its result.
NW, NE, SW, SE, RESULT = range(5)
NODE_WIDTH, NODE_STRIDE = 4, 5

FIRST_CODE = 0x7FF00000
UNKNOWN = FIRST_CODE
PENDING = FIRST_CODE + 1
# A node's own result is its longest jump. A shorter one is the result of a task: the pseudo-node
# (node, STEP + 2 * exponent + parity, 0, 0). So no result is ever outdated by a change of step size.
STEP = FIRST_CODE + 2
# StreamLife's pseudo-nodes have this or the next code as their third word, for the two diagonals. See `streamlife`.
PAIR = FIRST_CODE
# StreamLife groups lanes into bands of 2^BAND_LEVEL, which wrap round after BANDS. That is a prime, so that lanes
# which are a power of two apart never share a band.
BAND_LEVEL, BANDS = 3, 59

BUCKET = WORDS_IN_A_CACHE_LINE
"""Slots in a cache line."""
BATCH = 64
"""Nodes of one level that are advanced together."""
QUEUE = 9 * BATCH
"""The most jobs that a batch can hand down, and the most records interned at once."""
LOT = 64
"""Unused records that a worker takes for itself at once, so that workers seldom write to the same cache line."""
NODE_RESERVE, LEAF_RESERVE = 17 * BATCH + LOT, 9 * BATCH + LOT
"""The most that one stage of a batch can take."""
WIDE_LEVELS, NARROW_BATCH = 1024, 4
"""Higher levels have smaller batches. Lists for full ones would take 300 MB in the deepest trees."""

# A frame's next stage.
START, MIDDLE, FINISH = range(3)
# Why a stepper returned.
DONE, PAUSED, FULL, IDLE = range(4)
# A worker's offer is one of these, or else the level below which it would take jobs.
BUSY, TAKEN = 0, -1
# A board's counts.
STEPPED, BOILING = range(2)
# Generations in one step of a board or of a search's patch; the side of a patch's tiles, and how many it spans.
PATCH_REACH, PATCH_SIDE, PATCH_SPAN = 4, 24, 2100
# The steps that a sleeping board's tile remembers. What has a period that divides them sleeps.
SLEEPING_TURN = 6
# The side of a window around a signal, and how many steps' cells are kept.
WINDOW_SIDE, WINDOW_COPIES = 32, 3
# The cells that a kernel for weighted sums takes at once, which is also the side of its leaves.
LANES = 32
# A byte board's edges. An open board is part of the infinite plane.
OPEN, PLANE, TORUS = range(3)
# The signals of `job_list`, each on a cache line of its own.
FIRST_JOB, LISTED, TAKEN_JOBS, FINISHED, OVER = (line * WORDS_IN_A_CACHE_LINE for line in range(1, 6))

Bytes = POINTER(c_uint8)
Words = POINTER(c_int32)
Longs = POINTER(c_int64)


def batch_at(level: int) -> int:
    return BATCH if level < WIDE_LEVELS else NARROW_BATCH


def lists_below(level: int) -> int:
    """Return where a level's lists begin among a worker's. Each level has nine batches of jobs, and then as many
    parts.
    """
    return 18 * (BATCH * min(level, WIDE_LEVELS) + NARROW_BATCH * max(level - WIDE_LEVELS, 0))


class RawPool(Structure):
    """A pool has records of `stride` words, each unique in its first `width`. Record 0 is all zeros and has no slot.

    A slot holds a record's index under `index_mask`, and spare bits of its hash above, which saves
    fetching records that can't match. Any further record of zeros is the unused end of a lot, and has no slot.
    """

    _fields_ = (
        ("records", Words),
        ("slots", Words),
        ("width", c_int64),
        ("stride", c_int64),
        ("count", Longs),  # one number, which workers change atomically
        ("waits", Longs),  # likewise: the batches of look-ups that have added a record
        ("capacity", c_int64),
        ("buckets", c_int64),
        ("index_mask", c_int64),
        # Only while collecting: a bit for each record, and the number of set bits before each 64.
        ("marks", Longs),
        ("ranks", Words),
    )


class Lot(Structure):
    """A lot is the records from `next` to before `end`, which one thread may fill, and that thread's scratch space."""

    _fields_ = (
        ("next", c_int64),
        ("end", c_int64),
        ("added", c_int64),  # records, ever
        ("waits", c_int64),  # those that the pool's count still lacks
        # Room for QUEUE of each.
        ("addresses", Longs),
        ("doubts", Words),
    )


class Frame(Structure):
    """A frame is the work in hand at one level: `queued` jobs, of which `batch` are being advanced after `done`."""

    _fields_ = (
        ("queued", c_int64),
        ("done", c_int64),
        ("batch", c_int64),
        ("stage", c_int64),
        ("waiting", c_int64),  # the number of parts whose results the next stage reads
        ("caller", c_int64),  # the level to go back to
    )


class RawKernel(Structure):
    """A kernel is the code for step(nw, ne, sw, se, out, generations, parity, data), and its data."""

    _fields_ = (("code", c_int64), ("data", c_int64))


class Worker(Structure):
    """A worker is one thread's part in a jump."""

    _fields_ = (
        ("level", c_int64),
        ("frames", POINTER(Frame)),
        ("lists", Words),  # see `lists_below`
        ("nodes", Lot),
        ("leaves", Lot),
        # Scratch space.
        ("keys", Words),
        ("references", Words),
        ("new_leaves", Words),
        # This keeps the next worker off its cache lines.
        *((f"spacer_{i}", c_int64) for i in range(12)),
    )


class Table(Structure):
    _fields_ = (
        ("nodes", RawPool),
        ("leaves", RawPool),
        ("kernel", RawKernel),
        ("bottom", c_int64),  # the level of a node whose quarters are leaves
        ("planes", c_int64),
        ("radius_level", c_int64),  # influence travels at most 2 ** radius_level cells in a generation
        # The jump in progress: 2 ** exponent generations, from a generation of this parity.
        ("exponent", c_int64),
        ("parity", c_int64),
        ("top", c_int64),
        ("slope", c_int64),  # in StreamLife, the dy / dx of the streams, and otherwise 0
        ("lanes", Longs),  # in StreamLife, a number for each node: see `lanes`
        # Those who work on it.
        ("workers", POINTER(Worker)),
        ("worker_count", c_int64),
        ("takers", c_int64),  # only the first so many are dealt jobs
        ("offers", Words),
        ("least_deal", c_int64),  # fewer jobs than this aren't worth passing to another core
        ("stop", Words),  # one flag: return to Python
    )


class RawBoard(Structure):
    """A board is a rectangle of tiles in rows. The cells, and the flags on tiles that are due a step, are there
    twice over, for even steps and for odd. The outermost tiles stay empty.
    """

    _fields_ = (
        ("kernel", RawKernel),
        ("cells", Words),
        ("due", Bytes),
        ("columns", c_int64),
        ("rows", c_int64),
        ("side", c_int64),  # of a tile
        ("width", c_int64),  # words in a tile
        ("finished", Words),  # for each row, the steps that it has had in this sweep
        ("counts", Longs),  # tiles STEPPED, and those of them that were BOILING
        ("abandoned", Words),  # one flag: a band's thread may never come
    )


class Move(Structure):
    """A move turns some bits of one word to the left, and copies them to another. It is the same in each plane."""

    _fields_ = tuple((name, c_int32) for name in ("target", "source", "turn", "mask"))


class Edges(Structure):
    """The edges are what a RawBoard needs besides on a bounded grid, for one sweep."""

    _fields_ = (
        ("moves", POINTER(Move)),  # they fill the border, and are in the order of their targets
        ("first_moves", Longs),  # for each row of tiles, and one more
        ("planes", c_int64),
        # From this column and this row on, and in the first, tiles can feel the border.
        ("right", c_int64),
        ("bottom", c_int64),
        ("generations", c_int64),  # in a step
        ("passes", c_int64),  # times that the border is filled in a step: once, or for each generation
        ("spare", Words),  # two more copies, for the rim's generations between steps
        ("present", c_int64),  # which copy the sweep starts from
        ("parity", c_int64),  # of the generation that it starts from
        ("bands", Longs),  # the first row of each, and one more
        ("band_count", c_int64),
        ("stages", Words),  # for each band, on a cache line of its own, the stages that it has finished
        ("stalled", Words),  # one flag: the sweep ends with this step
    )


class RawSleepingBoard(Structure):
    """A sleeping board is a rectangle of tiles that are nodes, numbered in reading order."""

    _fields_ = (
        ("jump", c_int64),  # the address of `recursion.jump`
        ("tiles", Words),  # for each tile, its node after each of the last SLEEPING_TURN steps
        ("present", c_int64),  # which of those
        ("columns", c_int64),
        ("due", Words),  # the tiles of the next step
        ("count", c_int64),
        ("done", c_int64),  # how many of those have been made
        ("changed", Words),  # those of them that differ from a turn before
        ("changed_count", c_int64),
        ("is_due", Bytes),
        ("is_border", Bytes),
        ("outgrown", c_int64),  # whether a tile of the border is due
        ("blocks", Words),  # scratch space for QUEUE nodes
        ("remaining", c_int64),  # steps still to run
        ("stepped", c_int64),  # tiles, ever
    )


class Window(Structure):
    """A window holds what `kernels.window` is told, and what it answers."""

    _fields_ = (
        ("line", c_int64),  # words in a line
        ("strip", c_int64),  # words in a strip
        ("shift", c_int64),  # its left edge, within a strip
        ("y", c_int64),
        ("copy", c_int64),  # the present one
        ("steps", c_int64),  # the most that are still to be made
        # A bit for each of its columns and rows that the last step changed.
        ("columns", c_int64),
        ("rows", c_int64),
    )


class WindowBoard(Structure):
    """A board of windows is a bitmap as `kernels.window` keeps it, and the windows around its changes."""

    _fields_ = (
        ("code", c_int64),
        ("cells", Words),
        ("width", c_int64),
        ("height", c_int64),
        ("window", POINTER(Window)),  # one, for the kernel's calls
        ("corners", Words),  # the x and y of each window
        ("later", Words),  # room for those of the next step
        ("count", c_int64),  # if it is over the capacity, windows have been lost
        ("capacity", c_int64),
        ("copy", c_int64),  # the present one
        ("outgrown", c_int64),  # whether a window has come near an edge
        ("remaining", c_int64),  # steps still to run
        ("stepped", c_int64),  # windows, ever
    )


class Tile(Structure):
    _fields_ = (
        ("column", c_int64),
        ("row", c_int64),
        ("slot", c_int64),
        ("live", c_int64),  # 0 promises that its cells are empty
    )


class Sheet(Structure):
    """A sheet is one generation as leaves on a grid, found by place through `slots`. Tile 0 is empty and nowhere."""

    _fields_ = (
        ("tiles", POINTER(Tile)),
        ("cells", Words),
        ("sources", Words),  # for each tile, the four of the sheet before that it is made from
        ("slots", Words),
        ("slot_mask", c_int64),
        ("count", c_int64),
        ("capacity", c_int64),
        # The top-left cell of the tile in column 0 and row 0.
        ("x", c_int64),
        ("y", c_int64),
    )


class RawSeam(Structure):
    """A seam has the numbers of a `rules.grid.Seam`."""

    _fields_ = tuple(
        (name, c_int64) for name in ("left", "top", "right", "bottom", "xx", "xy", "x_offset", "yx", "yy", "y_offset")
    )


class Field(Structure):
    """A field is the tile stepper's state: two sheets that take turns to be the present one."""

    _fields_ = (
        ("sheets", POINTER(Sheet)),
        ("present", c_int64),
        ("kernel", RawKernel),
        ("leaf_level", c_int64),
        ("planes", c_int64),
        ("width", c_int64),  # words in a leaf
        ("parity", c_int64),
        ("remaining", c_int64),  # generations still to run
        ("reach", c_int64),  # generations in one step
        ("depth", c_int64),  # how far influence travels in one step
        # Cells outside these inclusive bounds are cleared after each step.
        ("left", c_int64),
        ("top", c_int64),
        ("right", c_int64),
        ("bottom", c_int64),
        ("seams", POINTER(RawSeam)),
        ("seam_count", c_int64),
        ("generations", c_int64),  # in the step that is being made
        ("threads", c_int64),
        ("signals", Words),  # see `job_list`
    )


class Box(Structure):
    """A box is the cells from `left` and `top` to before `right` and `bottom`. It is empty if `right` is 0."""

    _fields_ = tuple((name, c_int64) for name in ("left", "top", "right", "bottom"))


class RawByteBoard(Structure):
    """A byte board is a rectangle with a byte for each cell and a border around, twice over. Its tiles are in
    reading order.
    """

    _fields_ = (
        ("code", c_int64),  # of the function that `kernels.sums` makes
        ("data", c_int64),  # the kernel's
        ("cells", Bytes),  # the top-left cell of the first copy
        ("size", c_int64),  # bytes from one copy to the other
        ("stride", c_int64),  # bytes from one row to the next
        ("width", c_int64),
        ("height", c_int64),
        ("edges", c_int64),  # OPEN, PLANE or TORUS
        ("radius", c_int64),
        ("birth_radius", c_int64),  # no cell is born further than this from the box of all live cells
        ("hull", POINTER(Box)),  # one box, around all that has ever been alive
        ("odd", c_int64),  # whether x + y is odd at the top-left cell
        ("tile_level", c_int64),
        ("columns", c_int64),  # of tiles
        # For each tile: what is due a step, what changed in the last one, and all that has ever been alive.
        ("due", POINTER(Box)),
        ("changed", POINTER(Box)),
        ("used", POINTER(Box)),
        ("jobs", Words),  # the tiles that are due
        ("job_count", c_int64),
        ("stepped", Words),  # the tiles of the last generation
        ("signals", Words),  # see `job_list`
        ("present", c_int64),  # which copy
        ("parity", c_int64),
        ("remaining", c_int64),  # generations still to run
        ("area", c_int64),  # cells that the last generation read
        ("is_new", c_int64),  # whether it has had no step since it was loaded
        ("outgrown", c_int64),  # whether the next step could need cells beyond an OPEN edge
    )
