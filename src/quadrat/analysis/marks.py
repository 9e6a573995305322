"""Looking through the trails and labels of History, Super and Investigator rules, to the two-state pattern."""

import numpy as np

from quadrat.analysis.blocks import with_corners
from quadrat.hashlife import algebra, leaves
from quadrat.hashlife.pattern import Pattern, pattern_layers, tree_of, with_tree
from quadrat.rules.rule import automaton_of, unmarked_rule


def through_marks(pattern: Pattern) -> tuple[Pattern, str | None]:
    """Return the pattern to identify in this one's place, and a note for the user if its rule has marks."""
    rule, plain = pattern.rule, unmarked_rule(pattern.rule)
    if plain is None:
        return with_corners(pattern), None
    meanings = automaton_of(rule).unmarked_states
    present = np.unique(leaves.unpack(pattern_layers(pattern).leaves)).tolist()
    if meddling := [str(state) for state in present if meanings[state] is None]:
        states = f"state {meddling[0]} changes" if len(meddling) == 1 else f"states {', '.join(meddling)} change"
        return pattern, f"{states} the evolution of {plain}, so it is identified in {rule}, with its marks"
    tree = tree_of(pattern)
    with tree.universe.working():
        stripped = with_tree(pattern, algebra.recoloured(tree, [state or 0 for state in meanings]), pattern.generation)
    return stripped.with_rule(plain), f"it is written in {rule}, whose marks don't change its evolution in {plain}"
