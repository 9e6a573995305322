"""What Python and the compiled salvo filter share."""

from ctypes import Structure, c_int64

from quadrat.hashlife.native.structs import Longs

SMALL, LARGE = 32, 64
"""The sides of the two boards."""
MAX_GLIDERS = 40
NEVER = 1 << 40
STRIDE = 12
"""The generations between looks at a board. Oscillators of periods 2, 3, 4 and 6 then seem still."""
NEAR_LANES, NEAR_TIME = 8, 32
"""Gliders that go the same way can disturb each other only within this many lanes and generations."""
SPILLED, RESTLESS = 10, 20
"""The cells of debris that it counts as, to have reached the board's edge, and not to have settled."""


class SalvoBoard(Structure):
    """A board is a square of cells about the input, with a word for each row."""

    _fields_ = (
        ("code", c_int64),  # The address of the kernel.
        ("side", c_int64),
        ("left", c_int64),  # Where column 0 and row 0 lie, relative to the input.
        ("top", c_int64),
        ("rows", Longs),
        ("phases", Longs),  # The rows of each phase of the input.
        ("core", Longs),  # The cells that every phase has, as the kernel takes its kept cells.
        ("kept", Longs),
        ("summary", Longs),
        ("spilled", c_int64),
        ("generation", c_int64),
    )


class Salvo(Structure):
    """A salvo is gliders and their input. Positions are in quarters of a cell, which is a glider's move in a
    generation.
    """

    _fields_ = (
        ("count", c_int64),
        ("gliders", Longs),  # The direction, lane and time of each.
        ("paths", Longs),  # The x and y of each one's middle in generation 0, and its speed along each.
        ("entries", Longs),  # When each comes onto the board, or NEVER once it has.
        ("start", c_int64),  # Until this generation, nothing has touched anything.
        ("period", c_int64),  # Of the input; 0 if there is none.
        ("x", c_int64),  # The middle of the input, and half its width and height.
        ("y", c_int64),
        ("half_width", c_int64),
        ("half_height", c_int64),
        ("stamps", Longs),  # For each direction and phase, the glider's left, top and three rows.
        ("crowded", Longs),  # By the differences in lane and time, whether gliders going one way touch.
    )


class ShapeTable(Structure):
    """This hash table holds every phase and image of the wanted objects."""

    _fields_ = (
        ("slots", Longs),  # Pairs of a hash and the object's number.
        ("mask", c_int64),
        ("smallest", c_int64),
        ("largest", c_int64),
        ("limits", Longs),  # An object is of interest with less debris than this.
        ("cluster", Longs),  # Room for a board's rows, and two more at each end.
        ("found", c_int64),  # The object that was last recognised, and the debris beside it.
        ("debris", c_int64),
    )


class Draw(Structure):
    """A draw says how salvos are drawn at random and judged. `SalvoKind` explains the fields that it has too."""

    _fields_ = (
        ("state", c_int64),
        ("fixed", c_int64),  # So many of the salvo's gliders stay as they are.
        ("part_count", c_int64),
        ("parts", Longs),  # For each part: its gliders, where its choices begin in `library`, and their number.
        ("library", Longs),
        ("site_count", c_int64),
        ("sites", Longs),  # Where a part may be brought: x, y, quarter turns and generation.
        ("spread", c_int64),
        ("window", c_int64),
        ("group_count", c_int64),
        ("image_count", c_int64),
        ("images", Longs),  # By group, symmetry and direction: see `gliders.image_table`.
        ("keep", c_int64),
        ("generations", c_int64),
        ("most_cells", c_int64),
        ("small_first", c_int64),
        ("every", c_int64),
        ("hits", Longs),  # For each: the object, the debris, and the gliders.
        ("hit_capacity", c_int64),
    )


class Sparks(Structure):
    """This is the list of parts that is being made from some collisions."""

    _fields_ = (
        ("horizon", c_int64),  # A collision is followed until it dies, or for so many generations.
        ("span", c_int64),  # Only so many of the last of them give parts.
        ("east", Longs),  # For each row, the column beyond the last that has ever been alive, and eight spare rows.
        ("seen", Longs),  # Hashes of the parts so far, each in the one slot that it can have.
        ("mask", c_int64),
        ("parts", Longs),
        ("count", c_int64),
        ("capacity", c_int64),
    )


class PhaseList(Structure):
    """This is the list of hashes that is being made of the patterns that some collisions pass through."""

    _fields_ = (
        ("begins", Longs),  # For each collision, the generation from which its phases are listed.
        ("generations", c_int64),  # They are listed for so long,
        ("stride", c_int64),  # and this far apart, which is an even number.
        ("lag", c_int64),  # With 1, the run starts a generation early, and so passes through the odd phases.
        ("hashes", Longs),
        ("numbers", Longs),  # The collision that each hash is from.
        ("count", c_int64),
        ("deaths", Longs),  # For each collision, a generation by which it has died, if it does.
    )
