"""What Python and the compiled search for rules share.

A place is y * ROW + x. A site is a cell of the next generation, or one triangle of it, and its case is the bits that
it gets from the nine cells around it. A box is a bit for each column that is in use, and ROW higher one for each row.
"""

from ctypes import POINTER, Structure

from quadrat.hashlife.native.structs import Bytes, Words
from quadrat.jit.structures import integers

ROW, MAX_SIDE = 32, 28
STATES, CASES, VALUES = 64, 512, 16
"""The most that a family can have. A transition has VALUES outcomes to choose from, of which the first is empty."""
FREE = -1
# A find is its period and displacement, and then each transition's value.
FIND_WORDS = 3
DONE, PAUSED = range(2)


class Generation(Structure):
    """A generation's cells and sites are listed in reading order. Its corner is at x and y."""

    _fields_ = (
        *integers("x y width height cell_count site_count"),
        *integers("first_choice end_choice"),  # of the transitions that it is the first to need
        *integers("box"),  # of the sites that come alive whatever those choices are
    )


class Choice(Structure):
    """A choice gives a transition a value. Choice 0 stands for the root of the tree."""

    _fields_ = (
        *integers("transition value generation"),
        *integers("own_box box"),  # of the transition's sites; and of all that are alive after this choice
        *integers("on_first on_last"),  # whether the choices up to this one are those of each end of the shard
    )


class RuleTree(Structure):
    """This is a search through the tree of choices, from one path to another."""

    _fields_ = (
        # The family.
        ("sent", Words),  # for each of the nine cells and each state, the bits that it gives to a case
        ("parts", Words),  # the bits of a case that each of a cell's sites reads
        ("transitions", Words),  # for each case
        ("outcomes", Bytes),  # for each case and each value of its transition
        ("value_counts", Words),
        *integers("part_count transition_count"),
        # The request.
        *integers("columns rows max_period"),
        ("matrices", Words),  # the rotations and reflections that don't keep the pattern, four numbers each
        ("first", Words),  # the values of the choices on the shard's first path, up to its last that isn't 0
        ("last", Words),  # and those on its last path, whole
        *integers("matrix_count first_length"),
        # The work.
        ("values", Words),  # for each transition
        ("choice_of", Words),
        ("choices", POINTER(Choice)),
        ("generations", POINTER(Generation)),
        ("cells", Words),  # each is a place * STATES + a state
        ("sites", Words),  # each is a place * CASES + a case
        ("cases", Words),  # by place; empty between generations
        *integers("room depth generation"),  # each generation has room for so many cells, and as many sites
        ("found", Words),
        *integers("found_count found_capacity"),
    )
