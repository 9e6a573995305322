"""Simulation, populations, envelope and `run`."""

import dataclasses

import naive
import pytest
from families import FAMILIES, pattern, rule
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import answer, cells_of

import quadrat
from quadrat.api.run import run
from quadrat.hashlife.histories import envelope, populations
from quadrat.hashlife.simulation import Simulation, loaded_cell_stepper

near = st.integers(-8, 8)
actions = st.integers(1, 6) | st.sampled_from(["undo", "redo", "look"]) | st.tuples(near, near, st.integers(0, 1))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "/2/3"])
@pytest.mark.parametrize("place", [0, 10**30])
@settings(max_examples=15)
@given(st.lists(actions, max_size=12))
def test_steps_edits_and_undoing_match_a_list_of_naive_states(name, place, script):
    states, now = [(0, naive.soup(3, rule(name).states, 8, 8, place, 0))], 0
    simulation = Simulation(pattern(name, states[0][1]))
    for action in script:
        generation, cells = states[now]
        if action == "undo":
            assert simulation.undo() == (now > 0)
            now = max(now - 1, 0)
        elif action == "redo":
            assert simulation.redo() == (now < len(states) - 1)
            now = min(now + 1, len(states) - 1)
        elif action == "look":
            assert cells_of(simulation.pattern) == cells
        else:
            if isinstance(action, int):
                simulation.step(action)
                state = generation + action, naive.run(FAMILIES[name], cells, action)
            else:
                x, y, value = action
                simulation.set_cells([(place + x, y, value)])
                state = generation, {cell: s for cell, s in (cells | {(place + x, y): value}).items() if s}
            states, now = [*states[: now + 1], state], now + 1
        assert (simulation.generation, simulation.population) == (states[now][0], len(states[now][1]))
        assert (simulation.can_undo, simulation.can_redo) == (now > 0, now < len(states) - 1)
    assert (simulation.pattern.generation, cells_of(simulation.pattern)) == states[now]


def test_long_and_short_steps_mix():
    gun = quadrat.load("gosper-gun")
    simulation = Simulation(gun, memory="50M", history=2)
    for generations in (7, "3e12", 20, 3):
        simulation.step(generations)
    assert simulation.population == 36 + 5 * (10**11 + 1) and simulation.pattern.name == gun.name
    assert loaded_cell_stepper(simulation.pattern) is None
    assert [simulation.undo() for _ in range(3)] == [True, True, False]
    assert simulation.generation == 3 * 10**12 + 7


def test_a_flashing_rule_and_a_torus_are_followed():
    cells, transition = naive.soup(1, 2, 8, 8), naive.generations_rule({0, 3}, {2, 3})
    simulation = Simulation(pattern("B03/S23", cells, 1))
    for generations in (1, 2, 3):
        simulation.step(generations)
    assert cells_of(simulation.pattern) == naive.run_b0(transition, cells, 1, 6)
    glider = quadrat.load("glider", rule="Life:T8,8")
    simulation.edit(glider)
    for _ in range(32):
        simulation.step()
    assert simulation.pattern == glider


def test_a_step_that_is_stopped_changes_nothing(tuned):
    tuned(effort=100)
    simulation = Simulation(quadrat.load("acorn"))
    simulation.step(3)

    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulation.step(5000, progress=stop)
    simulation.step(5203)
    assert (simulation.generation, simulation.population) == (5206, 633)


@pytest.mark.slow
def test_history_gives_way_to_the_memory_limit():
    start = pattern("B34/S34:T200,200", naive.soup(1, 2, 200, 200, -100, -100))
    simulation = Simulation(start, memory="600K")
    for _ in range(150):
        simulation.step()
        assert simulation.pattern
    assert simulation.pattern == start.advanced(150)


@pytest.mark.parametrize("name", ["B3/S23", "345/2/4", "Colour_Polygon40"])
@pytest.mark.parametrize("place", [-20, 10**30])
def test_populations_and_envelopes_match_the_naive_simulator(name, place):
    frames = [naive.soup(2, rule(name).states, 10, 10, place, 3)]
    for _ in range(21):
        frames.append(naive.run(FAMILIES[name], frames[-1], 1))
    start = pattern(name, frames[0])
    assert populations(start, 21) == list(map(len, frames))
    assert cells_of(envelope(start, 21)) == {cell: 1 for frame in frames for cell in frame}


def test_following_a_run_forwards_backwards_and_not_at_all():
    acorn, shares = quadrat.load("acorn"), []
    counts = populations(acorn, 5206, progress=shares.append)
    assert (len(counts), max(counts), counts[-1], shares[-1]) == (5207, 1057, 633, 1)
    assert (populations(acorn, 0), envelope(acorn, 0)) == ([7], acorn)
    assert envelope(quadrat.load("diehard"), 200) == envelope(quadrat.load("diehard"), 130)
    start = pattern("ETPCA-0347", naive.soup(1, 16, 4, 4))
    assert populations(start.advanced(9), -9) == populations(start, 9)[::-1]
    assert envelope(start.advanced(9), -9) == envelope(start, 9)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda p: Simulation("glider"),
        lambda p: Simulation(p, history=-1),
        lambda p: Simulation(p).step(-1),
        lambda p: Simulation(p).step(1.5),
        lambda p: Simulation(p).set_cells([(0, 0, 2)]),
        lambda p: Simulation(p).edit(None),
        lambda p: populations(p, -1),
        lambda p: populations(p, 10**12),
        lambda p: run(p),
        lambda p: run(p, 1, keep_all=True),
        lambda p: run(p, 1, region=(0, 0, 1)),
    ],
)
def test_misuse_is_a_quadrat_error(misuse):
    with pytest.raises(quadrat.QuadratError):
        misuse(quadrat.load("glider"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "keywords", "population"),
    [
        (["-g", 1103], {"generations": 1103}, 116),
        (["--until-stable"], {"until_stable": True}, 116),
        (["-g", 1103, "--save", "command"], {"generations": 1103, "save": "library"}, 116),
        # Its six gliders have left this box.
        (["-g", 2000, "--region", "-99,-99,200,200"], {"generations": 2000, "region": (-99, -99, 200, 200)}, 116 - 30),
    ],
)
def test_the_commands_json_is_the_librarys_result(words, keywords, population):
    printed, result = answer("run", "r-pentomino", *words), run(quadrat.load("r-pentomino"), **keywords)
    assert {*printed, "pattern", "steppers"} == {field.name for field in dataclasses.fields(result)}
    assert printed.pop("step_seconds") > 0 and tuple(printed.pop("bbox")) == result.bbox == result.pattern.bbox
    assert printed == {key: getattr(result, key) for key in printed} and result.population == population
