"""What Python and the compiled search for catalysts share.

A board is so large that nothing can reach its edge. It is cut into columns of 64 cells, and a column has a word for
each row of each bit plane, with its westmost cell as the lowest bit.
"""

from ctypes import POINTER, Structure, c_int64

from quadrat.hashlife.native.structs import Longs, Words
from quadrat.jit.structures import integers

MAX_CATALYSTS = 5
FAR = 1 << 40
"""No coordinate or generation is so large. An empty box runs from FAR to -FAR."""

# A shape has these layers, and then one for each plane of its cells. A layer has a word for each row of the frame, and
# is filled out with zeros to whole bands, each of which is one operation on a vector.
ZONE, FIXED, LIVE, CELLS = range(4)
BAND = 8
WHOLE, DISTURBED, RUINED = range(3)

# The boards that all nodes share, and then three for each node.
EMPTY, START, RESTING, TRIAL, TRIAL_NEXT, WASTE, SHARED_BOARDS = range(7)

FIND_WORDS = 1 + 3 * MAX_CATALYSTS
"""A find is its number of catalysts, and then the form, x and y of each."""
PAIR_SLOTS = 1 << 16
DONE, PAUSED = range(2)


class Arena(Structure):
    """Its words begin at `start`. All of its live cells are in the box, whose right and bottom are exclusive."""

    _fields_ = integers("start left top right bottom")


class Space(Structure):
    """The boards' words, and the rule that steps them."""

    _fields_ = (
        ("words", Longs),
        *integers("planes height has_particles"),
        *integers("parity phase_count"),
        # For each of the rule's phases: its kernel's address, or 0 if its diagram is walked instead.
        ("kernels", Longs),
        ("summary", Longs),
        # The diagrams are laid out as in `analysis.native`.
        ("nodes", Words),
        ("roots", Longs),
        *integers("states"),
        ("rows_stepped", c_int64),
    )


class CatalystForm(Structure):
    """A catalyst in one orientation and phase. Its frame holds every phase and the cells round them."""

    _fields_ = (
        ("shapes", Longs),  # one for each generation of the period, end to end
        *integers("period phase width height bands centre_x centre_y max_active sacrificial"),
    )


class Damage(Structure):
    """Damage is some cells that have been wrong since a generation, and of which all must be mended at some moment.

    Light from a new catalyst must reach them. To be touched in generation t, it needs a frame with a column at or
    west of `west - t` and one at or east of `east + t`, and likewise for rows.
    """

    _fields_ = integers("since west north east south")


class TreeNode(Structure):
    """A node runs the pattern with the catalysts of its ancestors and its own. The root has none."""

    _fields_ = (
        *integers("form x y"),  # its own catalyst, and the corner of that one's frame
        *integers("shown"),  # the generation at which its catalyst is drawn on the resting board
        *integers("needs_partner"),  # its catalyst is touched only if another is placed in the same generation
        *integers("generation now next near"),  # the last three are numbers of boards
        ("missing", Longs),  # for each depth, the generations in a row for which that catalyst has been disturbed
        *integers("calm reported children"),  # `calm` counts the generations in a row in which all were whole
        *integers("left top right bottom"),  # where the centre of another catalyst may lie
        *integers("foresees"),  # it is being run alone, to see how it fails
        ("corners", Longs),  # for each row of the column in hand, where the form in hand would be near a change
        *integers("seeks_partners next_form column row row_stop allowed places"),  # how far its candidates are listed
        *integers("first_column last_column first_row last_row"),  # a box round all that it has marked as tried
    )


class PlacementTree(Structure):
    _fields_ = (
        ("boards", POINTER(Arena)),
        ("forms", POINTER(CatalystForm)),
        ("path", POINTER(TreeNode)),  # the nodes from the root to `depth`
        ("damage", POINTER(Damage)),  # at 0, what dooms the node that has foreseen; then for each depth's catalyst
        ("pairs", Longs),  # a cache of whether two catalysts can stand together
        ("tried", Longs),  # for each column, depth, form and row, a bit for each corner that needs no further try
        ("demands", Longs),  # the generation, x, y and state of each cell that must appear
        *integers("form_count demand_count oscillates depth"),
        *integers("count generations stable temporary earliest max_population spread_x spread_y"),
        # A branch of the root is several items, which take its children in turn. Those from `first` to `stop` are done.
        *integers("slices item branch_start branch_stop first stop"),
        ("found", Longs),
        *integers("found_count found_capacity"),
    )
