"""What Python and the compiled survey share."""

from ctypes import Structure

from quadrat.hashlife.native.structs import Bytes, Longs
from quadrat.jit.structures import integers

# A cell's place is 2x + ROW y, plus 1 if it is a downward triangle. Tables are indexed by the place modulo PLACES, so
# a pattern must stay under SIDE squares across, but may travel any distance.
SIDE = 256
ROW, PLACES = 2 * SIDE, 2 * SIDE * SIDE
# The span of a pattern is measured this often.
BETWEEN_MEASURES = 32
# The sets of particles that can arrive in a cell.
CASES = 16

# How a run ended.
RETURNED, DIED, EXPLODED, SPREAD, OUTLASTED = range(5)


class SeedFate(Structure):
    """A fate is what became of one seed."""

    _fields_ = (
        *integers("fate generation particles"),  # at the end
        *integers("shift joined"),  # if it returned: how far its places moved, and whether it may be one object
    )


class Particles(Structure):
    """A triangle's state has a bit for each particle: a, b, c or f, e, d from the highest down.

    A square's state is the rule's own.
    """

    _fields_ = (
        ("local", Bytes),  # for each parity, the state that each set of arrivals becomes
        ("piece_starts", Longs),  # seeds are made of pieces, whose triangles lie end to end in the next two
        ("piece_places", Longs),
        ("piece_states", Bytes),
        ("places", Longs),  # the present generation
        ("states", Bytes),
        ("next_places", Longs),
        ("arrivals", Bytes),  # by place; empty between steps
        ("seed_numbers", Bytes),  # by place: 1 for the seed's first triangle, and so on
        ("seed_places", Longs),
        ("seed_states", Bytes),
        ("stamps", Longs),  # by place: the last step in which a particle was sent there, and from which ancestor
        ("senders", Bytes),
        ("ancestors", Bytes),  # for each present triangle, one of the seed's that it descends from
        ("labels", Longs),  # the sets of the seed's triangles whose descendants have met
        *integers("on_squares stride count particles seed_count seed_first stamp"),
        *integers("longest most_particles widest ships_only"),  # see `runner.RunLimits`
    )
