"""Golly's rule trees: decision diagrams that read the centre last and skip no level."""

import re
from collections.abc import Iterable
from functools import cache

from quadrat.errors import RuleError, quoted
from quadrat.files import naming
from quadrat.rules.diagram import MAX_STATES, Builder, Diagram
from quadrat.rules.neighbourhoods import CELLS, CENTRE, MOORE, NE, NW, SE, SW, VON_NEUMANN, E, N, S, W
from quadrat.rules.rule import Automaton

# A node of level k reads the k-th cell from the end.
_ORDER = (NW, NE, SW, SE, N, W, E, S, CENTRE)
_SETTING = re.compile(r"(num_states|num_neighbors|num_nodes)\s*=\s*([0-9]{1,9})\b")


def parse_tree(lines: Iterable[tuple[int, str]]) -> Automaton:
    settings: dict[str, int] = {}
    rows = []
    for number, line in lines:
        line = line.partition("#")[0]
        settings.update((key, int(value)) for key, value in _SETTING.findall(line))
        if words := _SETTING.sub("", line).split():
            if not all(word.isascii() and word.isdigit() and len(word) < 10 for word in words):
                raise RuleError(f"line {number}: expected a node's numbers, but found {quoted(line.strip())}")
            rows.append((number, list(map(int, words))))
    if len(settings) < 3:
        raise RuleError("a tree needs num_states, num_neighbors and num_nodes")
    states, neighbours = settings["num_states"], settings["num_neighbors"]
    if not 2 <= states <= MAX_STATES or neighbours not in (4, 8):
        raise RuleError(f"num_states must be from 2 to {MAX_STATES}, and num_neighbors 4 or 8")
    builder = Builder(states, _ORDER)
    nodes: list[tuple[int, int]] = []
    for number, row in rows:
        with naming(f"line {number}"):
            if len(row) % (states + 1):
                raise RuleError(f"the node has {len(row)} numbers, but needs a level and {states} entries")
            for start in range(0, len(row), states + 1):
                nodes.append(_node(builder, nodes, row[start], row[start + 1 : start + 1 + states]))
    if len(nodes) != settings["num_nodes"]:
        raise RuleError(f"num_nodes is {settings['num_nodes']}, but the tree has {len(nodes)}")
    if not nodes or nodes[-1][0] != neighbours + 1:
        raise RuleError(f"the last node must be the root, of level {neighbours + 1}")
    return Automaton(builder.finish(nodes[-1][1]).reordered(CELLS), MOORE if neighbours == 8 else VON_NEUMANN)


def _node(builder: Builder, nodes: list[tuple[int, int]], level: int, entries: list[int]) -> tuple[int, int]:
    if not 1 <= level <= len(_ORDER):
        raise RuleError(f"level {level} is outside 1..{len(_ORDER)}")
    for entry in entries:
        if level == 1 and entry >= builder.states:
            raise RuleError(f"state {entry} is outside 0..{builder.states - 1}")
        if level > 1 and entry >= len(nodes):
            raise RuleError(f"refers to node {entry} before it is defined")
        if level > 1 and nodes[entry][0] != level - 1:
            raise RuleError(f"a node of level {level} has a child of level {nodes[entry][0]}")
    children = entries if level == 1 else [nodes[entry][1] for entry in entries]
    return level, builder.node(len(_ORDER) - level, tuple(children))


def write_tree(transition: Diagram) -> list[str]:
    tree, states = transition.reordered(_ORDER), transition.states
    neighbours = 4 if set(tree.cells_read) <= {CENTRE, *VON_NEUMANN.ring} else 8
    rows: list[str] = []

    @cache
    def number(reference: int, level: int) -> int:
        if level == 0:
            return reference
        reads_here = reference >= states and tree.nodes[reference - states][0] == len(_ORDER) - level
        children = tree.nodes[reference - states][1] if reads_here else (reference,) * states
        rows.append(" ".join(map(str, [level, *(number(child, level - 1) for child in children)])))
        return len(rows) - 1

    number(tree.root, neighbours + 1)
    return [f"num_states={states}", f"num_neighbors={neighbours}", f"num_nodes={len(rows)}", *rows]
