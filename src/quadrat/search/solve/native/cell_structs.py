"""What Python and the compiled search cell by cell share.

A site is the rule's demand at one cell of one phase. Its state has a digit in base 3 for each of the nine cells around
it, and a last one for the cell that they give. Cells that must be alike are one variable.
"""

from ctypes import Structure

from quadrat.hashlife.native.structs import Bytes, Words
from quadrat.jit.structures import integers

UNKNOWN, OFF, ON = range(3)
SITE_CELLS = 10
IMPOSSIBLE = -1
DONE, PAUSED, FOUND = range(3)


class CellSearch(Structure):
    """This is a search through the values of some variables, which are numbered in the order of deciding them."""

    _fields_ = (
        ("forced", Words),  # for each state of a site: IMPOSSIBLE, or two bits for each cell with its forced value
        ("site_variables", Words),  # SITE_CELLS for each site
        ("use_starts", Words),  # where each variable's uses begin
        ("uses", Words),  # each is a site, and the weight of the variable's digits in its state
        ("repeats", Words),  # for each shorter period, `pair_count` pairs of variables that it would make alike
        *integers("site_count variable_count repeat_count pair_count"),
        ("values", Bytes),
        ("states", Words),
        ("trail", Words),  # the variables that have been given values
        ("path", Bytes),  # the value of each decision
        ("decisions", Words),  # its variable
        ("marks", Words),  # and the size of the trail before it
        *integers("trail_size depth"),
    )
