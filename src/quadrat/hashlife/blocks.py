"""Running a Margolus rule: its cells are marked with their corners, run in its emulator, and unmarked again."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from quadrat.hashlife import construction, leaves
from quadrat.hashlife.quadtree import Quadtree, layers_of
from quadrat.hashlife.universe import Universe

# An emulator's universe lasts as long as the rule's own, so that what it remembers serves the next run too.
_emulating: WeakKeyDictionary[Universe, Universe] = WeakKeyDictionary()


def marked(tree: Quadtree, parity: int) -> Quadtree:
    """Return the tree that a stepper can run, given its generation's parity. In most rules it is the tree itself."""
    home = tree.universe
    if (emulator := home.automaton.emulator) is None:
        return tree
    universe = _emulating.setdefault(home, home.sibling(emulator))
    with home.working():
        layers = layers_of(tree)
    # Leaves have even sides, so a place has the same corner in every one.
    first = parity + home.automaton.block_parity
    places = np.arange(layers.side, dtype=np.uint8)
    across, down = ((places + (start + first) % 2) % 2 for start in (layers.x, layers.y))
    states = leaves.unpack(layers.leaves) * (1 + across + 2 * down[:, None])
    with universe.working():
        return construction.from_layers(universe, replace(layers, leaves=leaves.pack(states, universe.planes)))


def unmarked(tree: Quadtree, home: Universe) -> Quadtree:
    """Return a tree that came from `marked` to the universe that it was taken from."""
    if tree.universe is home:
        return tree
    with tree.universe.working():
        layers = layers_of(tree)
    with home.working():
        return construction.from_layers(home, replace(layers, leaves=leaves.alive(layers.leaves)))
