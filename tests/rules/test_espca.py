"""Morita's elementary square partitioned cellular automata."""

import itertools

import naive
import pytest
from families import pattern, rule
from oracles import cells_of

import quadrat
from quadrat.rules.rule import automaton_of

# Our bit for each of north, east, south and west.
BITS = (4, 8, 1, 2)


def transition(identifier):
    """Morita's definition: six cases for the particles that come in heading north, east, south and west."""
    table = {}
    for case, digit in zip(("0000", "0010", "0011", "1010", "0111", "1111"), identifier, strict=True):
        result = f"{int(digit, 16):04b}"
        for turn in range(4):
            table[case[turn:] + case[:turn]] = result[turn:] + result[:turn]

    def step(at):
        behind = at(0, 1), at(-1, 0), at(0, -1), at(1, 0)
        case = "".join(str(int(state & bit > 0)) for state, bit in zip(behind, BITS, strict=True))
        return sum(bit for bit, digit in zip(BITS, table[case], strict=True) if digit == "1")

    return step


def test_espca_02c5bf_is_pca_5():
    assert rule("espca_02C5BF") == rule("PCA_5") and rule("espca_02C5BF").name == "ESPCA-02c5bf"


@pytest.mark.parametrize("identifier", ["01caef", "0dca80", "f6b580", "f1c5ef"])
def test_the_engine_matches_the_definition(identifier):
    """The naive run is on a torus, which can hold a full background as it really is."""
    cells = naive.soup(1, 16, 6, 6, -3, -3)
    full_at = {"0": (), "f": (1, 2, 3) if identifier[5] == "f" else (1, 3)}[identifier[0]]
    places = list(itertools.product(range(-8, 8), repeat=2))

    def held(states, is_full):
        return {place: state for place in places if (state := states.get(place, 0) ^ 15 * is_full)}

    truly = held(cells, identifier[0] == identifier[5] == "f")
    for generation in (1, 2, 3):
        truly = naive.run_bounded(transition(identifier), truly, 1, 16, 16, lambda x, y: (x % 16, y % 16))
        after = pattern(f"ESPCA-{identifier}", cells).advanced(generation)
        assert cells_of(after) == held(truly, generation in full_at)


@pytest.mark.parametrize("name", ["ESPCA-01caef", "ESPCA-f6b580"])
def test_running_backwards(name):
    start = pattern(name, naive.soup(1, 16, 6, 6))
    for far, back in itertools.product((8, 9), (3, 4)):
        assert start.advanced(far).advanced(-back) == start.advanced(far - back)


def test_particles_are_named_by_their_headings():
    start = quadrat.Pattern.from_particles([(0, 0, "ne"), (5, 5, "w")], rule="ESPCA-023a7f")
    assert list(start.advanced(2).particles()) == [(0, -2, "n"), (2, 0, "e"), (3, 5, "w")]


def test_reversible_ids_keep_the_sizes_of_the_cases_orbits():
    """That makes 2 * 2 * (3! * 4^3) = 1,536 of them."""
    orbit = {int(digit, 16): number for number, digits in enumerate(("1248", "369c", "7bde")) for digit in digits}
    for v, w, y in itertools.product(range(0, 16, 3), (1, 5, 12), (2, 6, 14)):
        expected = {orbit.get(v), orbit.get(w), orbit.get(y)} == {0, 1, 2}
        assert rule(f"ESPCA-0{v:x}{w:x}5{y:x}f").reversible == expected
    assert not rule("ESPCA-01c0ef").reversible and not rule("ESPCA-01c5e0").reversible


def test_a_filling_rule_is_stored_under_a_name_that_leads_back_to_it():
    automaton = automaton_of(rule("ESPCA-f6b580"))
    assert automaton.name == "ESPCA-f6b580" and automaton_of(rule(automaton.mirror_name)).mirror_name == automaton.name


@pytest.mark.parametrize(
    ("name", "cause"),
    [("ESPCA-2c5bf", "six hexadecimal"), ("ESPCA-12c5bf", "first and last"), ("ESPCA-02c4bf", "fourth")],
)
def test_bad_ids(name, cause):
    with pytest.raises(quadrat.RuleError, match=cause):
        quadrat.load_rule(name)
