"""Finding the built-in rule, if any, that a table or tree behaves as.

Probing the transition gives the only parameters that each family could have. Digests then decide.
"""

from collections.abc import Iterator
from contextlib import suppress

from quadrat.errors import RuleError
from quadrat.rules import etpca, marked, partitioned, rulestrings
from quadrat.rules.coloured import guess_coloured
from quadrat.rules.life_circuit import BITS, CASES
from quadrat.rules.lifelike import TwoState
from quadrat.rules.named import parse_name
from quadrat.rules.neighbourhoods import CENTRE, HEXAGONAL, MOORE, ONE_DIMENSIONAL, VON_NEUMANN, W
from quadrat.rules.rule import Automaton


def recognise(automaton: Automaton, name: str) -> Automaton:
    """Return the built-in automaton with the same behaviour, or else the one given."""
    for candidates in (_by_name(name), _by_probing(automaton)):
        with suppress(RuleError):
            for candidate in candidates:
                if candidate and candidate.digest == automaton.digest:
                    return candidate
    return automaton


def _by_name(name: str) -> Iterator[Automaton | None]:
    """Yield the built-in rule that a file is named after.

    Figures given by their edges are too many to guess, but an exported file names its own.
    """
    yield parse_name(name)


def _by_probing(automaton: Automaton) -> Iterator[Automaton | None]:
    transition, states = automaton.diagram, automaton.states
    outcomes = [transition.outcome({c: 1 for c, bit in BITS.items() if case & bit}) for case in range(CASES)]
    plain = _plainest(sum(1 << case for case, state in enumerate(outcomes) if state == 1), automaton)
    if states == 2 or transition.outcome({CENTRE: 2}) == 3 % states:
        yield rulestrings.with_states(plain, states)
    if states == etpca.STATES:
        yield etpca.guess_etpca(transition)
    if states == partitioned.STATES:
        yield partitioned.guess_partitioned(automaton)
    if states == 4:
        yield parse_name("WireWorld")
    if states in (29, 32) and transition.outcome({W: 13}) == 1:
        yield from map(parse_name, ["JvN29"] if states == 29 else ["Nobili32", "Hutton32"])
    for family in marked.FAMILIES:
        # In all three, a lone cell in state 4 stays.
        if states == family.states and max(outcomes) <= 2 and transition.outcome({CENTRE: 4}) == 4:
            yield family(plain)
    if states > 2 and max(outcomes) == 1 and plain.family != "MAP":
        yield from guess_coloured(plain, transition)


def _plainest(table: int, automaton: Automaton) -> TwoState:
    """Return the two-state rule with the simplest spelling.

    A tree can't say that it is hexagonal, so each neighbourhood that holds the cells it reads is tried.
    """
    read = set(automaton.diagram.cells_read) - {CENTRE}
    declared = MOORE if automaton.neighbourhood == ONE_DIMENSIONAL else automaton.neighbourhood
    fitting = [known for known in dict.fromkeys((declared, VON_NEUMANN, HEXAGONAL)) if read <= set(known.ring)]
    spellings = [rulestrings.two_state(table, neighbourhood) for neighbourhood in fitting]
    return min(spellings, key=lambda plain: ("Life-like", "isotropic", "MAP").index(plain.family))
