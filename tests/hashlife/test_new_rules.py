"""A rule starts on the interpreter, and changes to compiled code in the middle of a run."""

from collections import Counter

import naive
import pytest
from families import FAMILIES, pattern, rule
from oracles import cells_of

import quadrat
from quadrat.hashlife.kernels import kernel
from quadrat.hashlife.kernels.sides import leaf_side
from quadrat.hashlife.pattern import tree_of
from quadrat.jit import cache
from quadrat.rules.circuit import CircuitTooLarge
from quadrat.rules.rule import automaton_of


@pytest.fixture
def drafts(monkeypatch):
    """Every rule starts on the interpreter, whatever is in the cache. Call it with the work that is done there."""

    def draft_for(automaton):
        try:
            return kernel.DraftKernel(automaton.emulator or automaton)
        except CircuitTooLarge:
            return kernel.kernel_for(automaton)

    monkeypatch.setattr("quadrat.hashlife.engine.kernel_for", draft_for)
    with quadrat.Engine():
        yield lambda work: monkeypatch.setattr(kernel, "_INTERPRETED_OPERATIONS", dict.fromkeys((8, 16, 32), work))


def kernel_of(pattern):
    return tree_of(pattern).universe.kernel


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.slow) for name in FAMILIES])
def test_both_kernels_match_the_naive_simulator(name, drafts):
    drafts(10**18)
    cells = naive.soup(2, rule(name).states, 7, 7)
    start = pattern(name, cells)
    middle, cells = start.advanced(9), naive.run(FAMILIES[name], cells, 9)
    assert cells_of(middle) == cells
    kernel_of(start).compile()
    assert cells_of(middle.advanced(10)) == naive.run(FAMILIES[name], cells, 10)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S2-i34q", "B013/S23", "B36/S23:T40,40", "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15"])
def test_a_change_of_kernel_in_the_middle_of_a_run_changes_nothing(name, drafts, tuned):
    cells = [(x, y) for x, y in naive.soup(3, 2, 16, 16)]
    results = []
    for work in (0, 3000, 10**18):
        drafts(work)
        tuned(effort=200, review_seconds=1e9)
        start = quadrat.Pattern.from_cells(cells, name)
        simulation = quadrat.Simulation(start)
        for _ in range(20):
            simulation.step(5)
        results += [start.advanced(301), simulation.pattern.advanced(201)]
        assert kernel_of(start).is_compiled == (work < 10**18) or start.rule.name.startswith("M")
    assert all(result == results[0] for result in results)


@pytest.mark.slow
def test_a_loop_over_rules_compiles_nothing_until_one_runs_for_long(tmp_path, monkeypatch):
    quadrat.identify(quadrat.load("glider")).name  # noqa: B018 (the engine comes from the usual cache)
    monkeypatch.setenv("QUADRAT_CACHE", str(tmp_path))
    gliders = [quadrat.load("bo$2bo$3o!", rule=f"B35{a}6e/S236{b}7c") for a in "aceik" for b in "ckn"]
    assert {quadrat.identify(glider).apgcode for glider in gliders} == {"xq4_153"}
    # The interpreter itself may be new.
    assert len(before := set(cache.cache_folder().glob("kernel-*"))) <= 1
    soup = quadrat.Pattern.from_cells(naive.soup(1, 2, 200, 200), gliders[0].rule)
    soup.advanced(2000)
    assert kernel_of(soup).is_compiled and set(cache.cache_folder().glob("kernel-*")) > before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Life", "B3678/S34678", "tlife", "B2-a/S12", "W30", "/2/3", "QuadLife", "LifeSuper"])
def test_a_draft_foresees_the_leaves_that_suit_the_circuit(name):
    automaton = automaton_of(rule(name))
    assert kernel.DraftKernel(automaton).side == leaf_side(automaton.circuit().size, automaton.states)


@pytest.mark.slow
def test_larger_than_life_rules_that_share_a_kernel_keep_their_own_thresholds(tmp_path, monkeypatch):
    cells = naive.soup(4, 2, 12, 12)
    quadrat.Pattern.from_cells(cells, "R2,C0,M0,S5..9,B7..8,NM:T40,40").advanced(1)
    monkeypatch.setenv("QUADRAT_CACHE", str(tmp_path))
    square = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if x or y]
    for least, most, birth in ((6, 11, 7), (4, 8, 6), (7, 24, 9)):
        expected = set(cells)
        for _ in range(5):
            counts = Counter((x + dx, y + dy) for x, y in expected for dx, dy in square)
            expected = {at for at, n in counts.items() if (least <= n <= most if at in expected else n == birth)}
        for grid in ("", ":T64,64"):
            start = quadrat.Pattern.from_cells(cells, f"R2,C0,M0,S{least}..{most},B{birth}..{birth},NM{grid}")
            assert set(cells_of(start.advanced(5))) == expected
    assert len(list(tmp_path.glob("kernel-*"))) == 1
