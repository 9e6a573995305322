"""Numbering the ways to choose a few things out of many, so that a shard can begin at any of them."""

import math


def subset_numbered(number: int, size: int, count: int) -> list[int]:
    """Return the set of `size` out of `count` things that has this number, in dictionary order."""
    chosen: list[int] = []
    for thing in range(count):
        if len(chosen) < size:
            beginning_so = math.comb(count - thing - 1, size - len(chosen) - 1)
            if number < beginning_so:
                chosen.append(thing)
            else:
                number -= beginning_so
    return chosen
