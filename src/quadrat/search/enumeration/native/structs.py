"""What Python and the compiled enumeration share.

A place is a cell of the grid in one phase, numbered 2 * (y * WIDTH + x) + phase. The site at a place is the rule's
demand there: its nine cells give the same cell of the next phase. A site's cells are numbered in reading order, and
that next cell is number 9. Its state has a digit in base 3 for each of them, and a last one for whether it links.
"""

from ctypes import POINTER, Structure

from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.structures import integers

MAX_CELLS = 30
# Each cell of phase 0 is at most 4 from another that it is linked to, directly or through phase 1.
MARGIN = 5
WIDTH, HEIGHT = 8 * MAX_CELLS + 2 * MARGIN + 1, 4 * MAX_CELLS + 2 * MARGIN
PLACES = 2 * WIDTH * HEIGHT
ROOT = 2 * (MARGIN * WIDTH + WIDTH // 2)

UNKNOWN, ON, OFF = range(3)
AROUND, CENTRE, NEXT, LINK = 9, 4, 9, 10
NEXT_WEIGHT, LINK_WEIGHT = 3**NEXT, 3**LINK
STATES = 3 * LINK_WEIGHT

# An entry of `forced` has a bit for each cell that must be off, then one for each that must be on, and these.
FORCED_ON, FORCED_CELLS, UNMET, IMPOSSIBLE = 10, (1 << 20) - 1, 1 << 20, 1 << 21
# An entry of `advice` has the cell to decide, the cells still needed, a bit for each unknown cell, and the cost.
NEEDED, UNKNOWNS, COST = 4, 8, 17
NO_GROWTH = 15

# A path is the choices that lead to a branch of the search: a bit for each, the first lowest, and then a 1.
WHOLE_TREE, LONGEST_PATH = 1, 62
DONE, PAUSED, FULL = range(3)


class Decision(Structure):
    """A variable is a place, or PLACES plus a site for whether that links. Values after `value` up to `last` remain."""

    _fields_ = (
        *integers("variable value last"),
        *integers("trail_size first_unmet end_unmet"),  # as they were before it
    )


class TreeState(Structure):
    _fields_ = (
        # For each state of a site.
        ("forced", Words),
        ("advice", Words),
        ("growth", Bytes),
        # For each case of the nine cells, whether it gives a live cell.
        ("outcomes", Bytes),
        ("matrices", Longs),
        *integers("matrix_count felt period cells pseudo"),
        # For each place.
        ("values", Bytes),
        ("states", Words),
        ("may_live", Bytes),
        ("seen", Longs),  # the last node at which the site was listed as unmet
        ("claimed", Longs),  # the last node at which the cell was counted as meeting a need
        ("labels", Words),
        # Stacks.
        ("trail", Words),  # the variables that have values
        ("live", Words),  # the places that are on
        ("unmet", Words),
        ("decisions", POINTER(Decision)),
        *integers("trail_size live_count population unmet_capacity depth nodes"),
        ("scratch", Words),
        # With a `split`, the paths to the branches that have so many cells are listed. Otherwise the objects are.
        *integers("path split"),
        ("found", Longs),
        *integers("found_count found_capacity"),
    )
