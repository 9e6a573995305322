"""What Python and the compiled census share."""

from ctypes import POINTER, Structure

from quadrat.hashlife.native.structs import Bytes, Longs, Words
from quadrat.jit.structures import integers

SAMPLES = 5
# Of the ships that are taken off the strips, and of the cells in each; the size of a table of what may be ships.
MAX_ESCAPES, MAX_SHIP_CELLS, SIGHTINGS = 64, 32, 1 << 14
KEPT_POPULATIONS = 1024


class Escape(Structure):
    """An escape is a ship that is off the strips. Its corner was at x and y in that generation."""

    _fields_ = integers("shape size x y generation due")  # it is next checked when it is due


class Escapes(Structure):
    """These are all the ships that are off the strips."""

    _fields_ = (
        ("ships", POINTER(Escape)),
        ("cells", Words),  # room for MAX_SHIP_CELLS of each, from its corner
        ("sightings", Longs),  # the keys of lone clusters that were seen once, or inverted if they were run
        *integers("count due"),  # no ship is due before that generation
    )


class Populations(Structure):
    """These are the latest of `count` samples of a soup's population, and the law that was last found in them."""

    _fields_ = (("ring", Longs), *integers("count lag gain"))


class Soups(Structure):
    """This is a batch of `count` soups. The states of soup n are those from `starts[n]` to the next."""

    _fields_ = (
        ("places", Words),
        ("states", Bytes),
        ("starts", Longs),
        ("fates", Longs),  # for each, the generation by which it had settled, or minus GROWING or UNSETTLED
        ("ends", Longs),  # for each that may grow linearly, the generation to look at it in; otherwise 0
        ("samples", Longs),  # for each shape, the first SAMPLES soups that held it
        ("escapes", Escapes),
        ("populations", Populations),
        *integers("own_places"),  # whether each state has a place of its own; if not, every soup has the same places
        *integers("count done first_number max_generation"),
        *integers("max_period min_lifespan"),  # a `max_period` of 0 leaves the periods to `settle`
        *integers("patch_only on_patch"),  # whether to do without the shortcut; how many were run without it
    )
