"""A rule as tables that say, for each state of knowledge of a site, what follows and what to decide next.

A site links if some of its live cells would by themselves give a live cell. The cells of a strict or pseudo object are
all joined by such sites, and those of a constellation are not.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from quadrat.rules.neighbourhoods import CENTRE
from quadrat.rules.rule import Automaton
from quadrat.search.enumeration.native import structs
from quadrat.search.enumeration.native.structs import AROUND, LINK, LINK_WEIGHT, NEXT, OFF, ON, STATES, UNKNOWN

_OFFSETS = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]
# Each further live cell is taken to cut the work that is left by this factor.
_SHRINKAGE = 3
# The cost of a site that is met. No cost is more than (4/3)^10 times this, which fits the 14 bits that it has.
_UNIT_COST = 729
_NEVER = 15
# Among equally good cells, the one that comes first here is decided.
_ORDER = (NEXT, 4, 1, 3, 5, 7, 0, 2, 6, 8)


@dataclass(frozen=True)
class Tables:
    """These are the fields of `structs.TreeState` that describe the rule."""

    forced: NDArray[np.int32]
    advice: NDArray[np.int32]
    growth: NDArray[np.uint8]
    outcomes: NDArray[np.uint8]
    felt: int


@lru_cache(maxsize=4)
def tables(automaton: Automaton, period: int) -> Tables:
    cases = np.arange(1 << AROUND)
    felt = sum(1 << _OFFSETS.index(offset) for offset in (CENTRE, *automaton.neighbourhood.ring))
    outcomes = np.array(
        [automaton.outcome({offset: case >> cell & 1 for cell, offset in enumerate(_OFFSETS)}) for case in range(512)]
    )
    linking = outcomes.astype(bool)
    for cell in range(AROUND):
        linking |= linking[cases & ~(1 << cell)]

    states = np.arange(STATES)
    digits = [states // 3**cell % 3 for cell in range(LINK + 1)]
    decided = felt | (period == 2) << NEXT
    cells = [cell for cell in _ORDER if decided >> cell & 1]
    case = sum((digits[cell] == ON) << cell for cell in range(AROUND)) & felt
    unknowns = sum((digits[cell] == UNKNOWN) << cell for cell in cells)
    lives = digits[NEXT if period == 2 else structs.CENTRE] == ON
    is_met = (outcomes[case] == lives) & (digits[LINK] != np.where(linking[case], OFF, ON))

    # A state is worked out from those that have one unknown cell fewer.
    needed = np.where(is_met, 0, _NEVER)
    cost, choice = np.where(is_met, _UNIT_COST, 0), np.zeros(STATES, np.int64)
    forced = np.zeros(STATES, np.int64)
    unknown_count = np.bitwise_count(unknowns)
    for count in range(1, len(cells) + 1):
        level = np.flatnonzero(unknown_count == count)
        cost[level[~is_met[level]]] = 1 << 30
        for cell in cells:
            some = level[digits[cell][level] == UNKNOWN]
            on, off = some + ON * 3**cell, some + OFF * 3**cell
            can_be_on, can_be_off = needed[on] < _NEVER, needed[off] < _NEVER
            forced[some] |= ~can_be_on << cell | ~can_be_off << (structs.FORCED_ON + cell)
            needed[some] = np.minimum(np.minimum(needed[on] + (cell < NEXT), needed[off]), _NEVER)
            both = -(-cost[on] // _SHRINKAGE) + cost[off]
            better = ~is_met[some] & (both < cost[some])
            cost[some[better]], choice[some[better]] = both[better], cell
    forced = np.where(needed == _NEVER, structs.IMPOSSIBLE, forced | np.where(is_met, 0, structs.UNMET))
    advice = choice | needed << structs.NEEDED | (unknowns & 511) << structs.UNKNOWNS | (cost + 1) << structs.COST

    growth = np.full(STATES, structs.NO_GROWTH)
    undecided = np.flatnonzero((digits[LINK] == UNKNOWN) & (case != 0) & ~linking[case])
    growth[undecided[needed[undecided + ON * LINK_WEIGHT] < _NEVER]] = LINK
    for cell in reversed(cells):
        growth[linking[case] & (digits[cell] == UNKNOWN)] = cell
    advice = np.where(is_met, 0, advice)
    return Tables(
        forced.astype(np.int32), advice.astype(np.int32), growth.astype(np.uint8), outcomes.astype(np.uint8), felt
    )
