"""Search for a few blocks that turn Morita's glider each way, and are left as they were.

Each is printed as a row for objects.csv.
"""

import argparse
import itertools
import math
from collections.abc import Iterator

import numpy as np

import quadrat
from quadrat import Pattern
from quadrat.hashlife.construction import Integers
from quadrat.rules.rule import automaton_of
from quadrat.search.particles.runner import RunLimits, Runner

BLOCK = quadrat.load("etpca-block")
GLIDER = quadrat.load("etpca-glider").shifted(-12, 0)
"""It heads east."""
REACH = 6
"""How many squares from the first block the others may lie, across and down."""
GENERATIONS, MORE_PARTICLES = 720, 45
# The lanes of a glider that comes back are clear of each other if they are this many rows apart.
_CLEAR = 2
_TURNS = {
    "south-east": "Right turn by 60 degrees",
    "south-west": "Right turn",
    "north-west": "Left turn",
    "north-east": "Left turn by 60 degrees",
}


def turn_by(blocks: Pattern) -> str | None:
    """What the blocks do to the glider, if they are still, and are restored."""
    after = GLIDER.with_particles(blocks).advanced(GENERATIONS)
    left = after.without_particles(blocks)
    if blocks.advanced(1) != blocks or left.with_particles(blocks) != after or not left.bbox:
        return None
    heading = quadrat.identify(left, max_generation=6).heading
    if heading != "west":
        return _TURNS.get(heading or "")
    rows = [min(y for time in range(6) for _, y, _ in each.advanced(time).cells()) for each in (GLIDER, left)]
    return "U-turn" if abs(rows[0] - rows[1]) >= _CLEAR else "Backward turn"


def arrangements(count: int) -> tuple[list[Pattern], Iterator[Integers]]:
    """Some pieces, and lots of rows of their numbers: the glider, a block in its way, and any further blocks."""
    places = list(itertools.product((0, 60), range(-REACH, REACH + 1), range(-2 * REACH, 2 * REACH + 1)))
    blocks = [BLOCK.rotated(degrees).shifted(x, y) for degrees, x, y in places]

    def lots() -> Iterator[Integers]:
        for first, (_, x, y) in enumerate(places):
            if x or GLIDER.with_particles(blocks[first]).advanced(120) == GLIDER.advanced(120) | blocks[first]:
                continue
            near = [number for number, place in enumerate(places) if abs(place[2] - y) <= REACH and number != first]
            yield np.array([(len(blocks), first, *others) for others in itertools.combinations(near, count - 1)])

    return [*blocks, GLIDER], lots()


def candidates(count: int) -> Iterator[Pattern]:
    """Sets of so many blocks that are restored while six particles leave: one for each place that those reach."""
    (pieces, lots), particles = arrangements(count), 6 + 9 * count
    limits = RunLimits(GENERATIONS, particles + MORE_PARTICLES, widest=GENERATIONS, near=3 * REACH)
    runner = Runner(automaton_of(BLOCK.rule), [list(each.particles()) for each in pieces], limits)
    for seeds in lots:
        outcomes = runner.run(seeds)
        clean = (outcomes["particles"] == particles) & (outcomes["far"] == 6) & (outcomes["kept"] == particles - 6)
        _, different = np.unique(outcomes[clean][["far_x", "far_y"]], return_index=True)
        for seed in seeds[clean][different]:
            yield Pattern.from_particles(particle for number in seed[1:] for particle in pieces[number].particles())


def turns(most_blocks: int) -> dict[str, Pattern]:
    """For each turn, the glider with the fewest blocks, and of those the ones that send it on soonest."""
    found: dict[str, Pattern] = {}
    for count in range(1, most_blocks + 1):
        for blocks in sorted(candidates(count), key=_distance_covered, reverse=True):
            if (name := turn_by(blocks)) and name not in found:
                found[name] = GLIDER.with_particles(blocks)
    if "U-turn" not in found and {"Right turn", "Right turn by 60 degrees"} <= found.keys():
        found["U-turn"] = _u_turn(found["Right turn by 60 degrees"] - GLIDER, found["Right turn"] - GLIDER)
    return found


def _u_turn(first: Pattern, second: Pattern) -> Pattern:
    """Two turns in a row, as close together as will work. The first is by 60 degrees."""
    shifts = sorted(itertools.product(range(-REACH, REACH + 1), repeat=2), key=lambda shift: math.hypot(*shift))
    both = (first.with_particles(second.rotated(60).shifted(*shift)) for shift in shifts)
    return GLIDER.with_particles(next(blocks for blocks in both if turn_by(blocks) == "U-turn"))


def _distance_covered(blocks: Pattern) -> int:
    return max(max(abs(x), abs(y)) for x, y, _ in GLIDER.with_particles(blocks).advanced(GENERATIONS).cells())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=2, help="the most to try")
    for name, pattern in turns(parser.parse_args().blocks).items():
        print(f"{BLOCK.rule},{quadrat.dumps(pattern).splitlines()[-1]},{name},,")
