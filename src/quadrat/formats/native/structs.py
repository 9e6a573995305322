"""What Python and the compiled scanners share."""

from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8

# What a character means in a run-length text. Meanings from 0 up are states.
BAD, SKIP, DIGIT, ROW_END, PREFIX = -1, -2, -3, -4, -5
LETTERS = 24
"""States A to X. The n-th prefix, whose meaning is PREFIX - n + 1, adds n times as many."""

# Why a scanner returned.
FINISHED, OUTPUT_FULL, BAD_CHARACTER, BAD_COUNT, LONG_RUN, TOO_FAR, BAD_STATE, UNFINISHED = range(8)

# What else can be wrong with a macrocell node.
TOO_HIGH, UNDEFINED, WRONG_LEVEL = range(8, 11)

# The words of a macrocell node. Its place is its number among the nodes of its level, from 1. Its four children are
# places too, or at level 1 states. A picture has its 64 cells where the first two children would be.
POSITION, LEVEL, PLACE, FLAGS, CHILDREN = range(5)
NODE_SIZE = CHILDREN + 4
IS_PICTURE, IS_USED = 1, 2
PICTURE_LEVEL = 3

Bytes, Words, Longs = POINTER(c_uint8), POINTER(c_int32), POINTER(c_int64)


class Scan(Structure):
    """The limits that a scanner keeps to, and how far it has come."""

    _fields_ = (
        ("states", c_int64),
        ("longest_run", c_int64),
        ("farthest", c_int64),
        ("highest_level", c_int64),
        ("position", c_int64),
        ("written", c_int64),
        ("x", c_int64),
        ("y", c_int64),
        ("value", c_int64),  # the number at fault
    )
