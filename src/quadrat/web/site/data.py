"""What a site's scripts read: its search index, its cards and its rules.

A page that is opened from a file may fetch nothing, but it may load scripts. So each piece of data is a script that
puts one value in `quadratData`.
"""

import json
from collections.abc import Sequence
from typing import Any

from quadrat.errors import RuleError
from quadrat.properties import Entry, frequency
from quadrat.rules.margolus import Margolus
from quadrat.rules.rule import Automaton, Rule, automaton_of
from quadrat.web.viewer.session import style_of

# A larger decision diagram would make a script that takes seconds to load.
_MOST_BRANCHES = 2_000_000
_INDEXED = ("id", "name", "names", "apgcode", "rule", "kind", "period", "population", "speed", "colours", "cost")


def script_of(name: str, value: object) -> str:
    """Return the script for data/NAME.js."""
    return f'(globalThis.quadratData ??= {{}})["{name}"] = {json.dumps(value, separators=(",", ":"))};\n'


def index_of(entries: Sequence[Entry]) -> dict[str, list[Any]]:
    """Return what the gallery filters and sorts by, as a list for each field."""
    index = {key: [getattr(entry, key) for entry in entries] for key in (*_INDEXED, "discoverer", "lifespan")}
    index["occurrences"] = [frequency(entry.occurrences) for entry in entries]
    index["velocity"] = [max(map(abs, entry.displacement or [0])) / (entry.period or 1) for entry in entries]
    return index


def rule_data(rule: Rule) -> dict[str, Any]:
    """Return how a rule's cells look, and its transitions for static/site/simulator.js, or None if it can't run."""
    phases = [_transition(phase) for phase in automaton_of(rule).phases]
    return {"style": style_of(rule) | {"key": rule.digest}, "phases": phases if all(phases) else None}


def _transition(automaton: Automaton) -> dict[str, Any] | None:
    if sums := automaton.sums:
        return {
            "weights": sums.weights.tolist(),
            "stateWeights": sums.state_weights,
            "birth": sums.birth,
            "survival": sums.survival,
            "checkered": sums.checkered,
        }
    if isinstance(automaton, Margolus):
        return {"tables": automaton.tables, "parity": automaton.block_parity}
    try:
        diagram = automaton.diagram
    except RuleError:
        return None
    if len(diagram.nodes) * diagram.states > _MOST_BRANCHES:
        return None
    nodes = [(depth, children.tolist()) for depth, children in diagram.nodes]
    return {"states": diagram.states, "order": diagram.order, "nodes": nodes, "root": diagram.root}
