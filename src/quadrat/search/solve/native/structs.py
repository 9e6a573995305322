"""What Python and the compiled search share."""

from ctypes import Structure

from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.structures import integers

# An entry of a path is a row in its low bits, with flags above them for what the path has had so far:
# a row that isn't its own mirror image, and then for each shorter period, a row that rules it out.
ROW_BITS = 12
ROW = (1 << ROW_BITS) - 1
LOPSIDED = 1 << ROW_BITS
NOT_SHORTER = LOPSIDED << 1

# A path begins with this many periods of empty rows, which is as far back as the lookahead reads.
EMPTY_PERIODS = 7
# The most depths for which a branch's choices are worked out again at one time.
MOST_RETRACED = 32

# A branch is three words. Its floor and depth are indices into its path.
FLOOR, DEPTH, STATE, BRANCH_WORDS = 0, 1, 2, 3
# What is left of a branch: all that follows its whole path, and then the later choices from its depth up to its
# floor; or only those choices; or the same, where the whole path is a ship that is yet to be reported; or nothing.
OPEN, BACKING, SHIP, DEAD = range(4)

# For each phase, how far back in a path lies the row that the new one must give, and the same row of the ship
# one, two and three generations earlier.
GIVES, FIRST, SECOND, THIRD, OFFSET_WORDS = 0, 1, 2, 3, 4

# The shared counters, each in a cache line of its own.
NEXT_BRANCH, TABLES_MADE, COUNTER_WORDS = 0, 8, 16


def table_bytes(row_count: int) -> int:
    """Return the size of a table: two arrays of 16-bit numbers, one of which has an extra entry."""
    return 4 * row_count + 8


class Strip(Structure):
    """A strip is one thread's view of a search."""

    _fields_ = (
        # The rule and the strip.
        ("cases", Bytes),  # the next state for three cells above, three level and three below
        ("widened", Words),  # each row, with the two cells that lie before it
        ("flipped", Words),  # each row's mirror image; with symmetry, the row itself
        ("order", Words),  # the rows, in the order in which to try them
        ("ranks", Words),  # each row's place in that order
        *integers("width row_count words"),  # a set of rows takes so many words
        *integers("outside"),  # of a row with a cell added at each end, the cells that must stay dead
        # The speed.
        ("offsets", Longs),
        ("gaps", Longs),  # for each shorter period, how far apart the rows are that it would make equal
        *integers("period common gap_count"),  # `common` divides both the period and the distance
        *integers("reach"),  # the rows before a depth whose prospects are recalled when a branch is taken up
        # What the threads share.
        ("counters", Longs),
        ("numbers", Words),  # for each pair of rows, the number of its table, or 0 until that is made
        ("tables", Bytes),
        ("outputs", Longs),  # for each table, the set of rows that it can give
        ("seen", Words),  # slots for the endings of paths: a status, and then two rows in each word
        *integers("table_bytes most_tables seen_mask"),
        ("paths", Words),
        ("branches", Longs),
        *integers("branch_count path_length horizon"),
        # What is this thread's own.
        ("prospects", Longs),  # the stack
        ("spans", Words),  # for each depth, where the prospects of its row begin and end
        ("gathered", Longs),  # room for one set
        ("results", Words),  # these have room for a number for each row
        ("candidates", Words),
        ("sources", Words),  # and this for two
        *integers("most_prospects effort is_full"),
    )
