"""The cheapest routes, and the compiled sweep behind them, against trying everything."""

import itertools
import random

import numpy as np
import pytest
from families import FAMILIES, rule

from quadrat.colour.ancestry import Ancestry, Palette
from quadrat.colour.outcomes import Outcomes, StepCircuit
from quadrat.rules.rule import automaton_of
from quadrat.store.records import Step
from quadrat.synthesis.recipes.graph import Graph
from quadrat.synthesis.recipes.routes import RouteSearch
from quadrat.synthesis.steps import gliders

LIFE = gliders.observer_for(rule("Life"))
# The tub's cells and the boat's, as their apgcodes decode, and the permutations that their symmetries make.
SYMMETRIES = {
    "xs4_252": [
        (0, 1, 2, 3),
        (0, 2, 1, 3),
        (3, 1, 2, 0),
        (3, 2, 1, 0),
        (1, 0, 3, 2),
        (1, 3, 0, 2),
        (2, 0, 3, 1),
        (2, 3, 0, 1),
    ],
    "xs5_253": [(0, 1, 2, 3, 4), (3, 1, 4, 0, 2)],
    "": [()],
}


def naive_outputs(name, births, outputs, colours):
    states = [colour + 1 for colour in colours]
    for parents in births:
        around = dict(zip([(-1, -1), (0, -1), (1, -1)], (states[parent] for parent in parents), strict=True))
        states.append(FAMILIES[name](lambda dx, dy, around=around: around.get((dx, dy), 0)))
    return tuple(states[node] - 1 for node in outputs)


def renamed(colours):
    order = list(dict.fromkeys(colours))
    return tuple(map(order.index, colours))


def random_circuit(draw, inputs, births, outputs):
    parents = tuple(tuple(draw.sample(range(inputs + birth), 3)) for birth in range(births))
    return parents, tuple(draw.randrange(inputs + births) for _ in range(outputs))


@pytest.mark.parametrize(
    ("name", "cells", "flying", "outputs"),
    [("Immigration", 9, 2, 7), ("QuadLife", 1, 5, 6), ("QuadLife", 5, 1, 25), ("OctLife", 2, 1, 4)],
)
def test_the_sweep_gives_every_outcome_once(name, cells, flying, outputs):
    palette, draw = Palette(automaton_of(rule(name))), random.Random(outputs)
    births, ends = random_circuit(draw, cells + flying, 12, outputs)
    circuit, outcomes = StepCircuit(Ancestry(cells + flying, births, ends), cells), Outcomes(outputs, palette)
    starts, glider_colours = (
        np.array(list(itertools.product(range(palette.size), repeat=count)), np.uint8)
        for count in (cells, len(circuit.gliders))
    )

    def exchanged(colours):
        return tuple(colour ^ colours[0] for colour in colours) if name == "OctLife" else renamed(colours)

    every = itertools.product(range(palette.size), repeat=cells + flying)
    expected = {exchanged(naive_outputs(name, births, ends, colours)) for colours in every}
    fresh = outcomes.fresh(circuit, starts, glider_colours, most=1 << 30)
    assert sorted(map(tuple, fresh.colours.tolist())) == sorted(expected) and len(expected) >= 8
    for colours, start, paint in zip(fresh.colours.tolist(), fresh.starts, fresh.glider_colours, strict=True):
        given = dict(zip(circuit.gliders, glider_colours[paint].tolist(), strict=True))
        inputs = [*starts[start].tolist(), *(given.get(glider, 0) for glider in range(flying))]
        assert exchanged(naive_outputs(name, births, ends, inputs)) == tuple(colours)
    assert outcomes.fresh(circuit, starts, glider_colours, most=1 << 30) is None


def test_outcomes_are_remembered_while_their_table_grows():
    """Nine cells in up to four colours have 1 + 255 + 3,025 + 7,770 colourings, by Stirling's numbers."""
    outcomes = Outcomes(9, Palette(automaton_of(rule("QuadLife"))))
    circuit = StepCircuit(Ancestry(9, (), tuple(range(9))), 9)
    starts, glider_colours = np.array(list(itertools.product(range(4), repeat=9)), np.uint8), np.zeros((1, 0), np.uint8)
    assert len(outcomes.fresh(circuit, starts, glider_colours, 10**6).colours) == 11_051
    assert outcomes.fresh(circuit, starts, glider_colours, 10**6) is None


def made_up_steps(seed):
    """RouteSearch reads only a step's ends, its number of gliders and its circuit."""
    draw, made = random.Random(seed), []
    for source, product in [("", "xs4_252"), *(draw.choices(["xs4_252", "xs5_253"], k=2) for _ in range(6))]:
        count = draw.randint(1, 2) if source else 3
        circuit = random_circuit(draw, len(SYMMETRIES[source][0]) + count, 4, len(SYMMETRIES[product][0]))
        made.append(Step(str(len(made)), source, ((0, 0, 0),) * count, product, 0, (0, 0, 0), *circuit, ""))
    return made


def naive_costs(made):
    """Every step is tried on every colouring until no cost falls."""
    costs, falling = {("", ()): 0}, [("", ())]
    while falling:
        code, colours = falling.pop(0)
        for step in (step for step in made if step.input == code):
            for paint in itertools.product(range(4), repeat=len(step.gliders)):
                end = naive_outputs("QuadLife", step.births, step.outputs, [*colours, *paint])
                for symmetry in SYMMETRIES[step.output]:
                    image = step.output, renamed([end[cell] for cell in symmetry])
                    if (cost := costs[code, colours] + len(paint)) < costs.get(image, 1000):
                        costs[image] = cost
                        falling.append(image)
    return costs


@pytest.mark.parametrize("seed", range(4))
def test_routes_are_the_cheapest_through_cycles(seed):
    made, palette = made_up_steps(seed), Palette(automaton_of(rule("QuadLife")))
    expected = naive_costs(made)
    for goal in ("xs4_252", "xs5_253"):
        routes = RouteSearch(Graph.of(made), [goal], LIFE, palette, alternatives=1 + seed % 2)
        routes.explore()
        least = {
            bytes(min(renamed([colours[cell] for cell in symmetry]) for symmetry in SYMMETRIES[goal])): cost
            for (code, colours), cost in expected.items()
            if code == goal
        }
        assert routes.costs(goal) == least and routes.complete


def test_a_search_that_runs_out_of_effort_says_so():
    routes = RouteSearch(Graph.of(made_up_steps(0)), ["xs5_253"], LIFE, Palette(automaton_of(rule("QuadLife"))))
    routes.explore(effort=1)
    assert not routes.complete and not routes.costs("xs5_253")


def test_a_plain_route_reads_only_its_own_steps():
    """Each of a thousand objects is made from the last for one glider, and from the one before that for three."""
    made = [
        Step("", f"o{n - back}" if n > back else "", ((0, 0, 0),) * cost, f"o{n}", 0, (0, 0, 0), (), (0,), "")
        for n in range(1, 1001)
        for back, cost in ((1, 1), (2, 3))
    ]
    links, read = [link for some in Graph.of(made).leaving.values() for link in some], []
    graph = Graph(links, lambda numbers: read.extend(numbers) or {number: made[number] for number in numbers})
    routes = RouteSearch(graph, ["o1000"], LIFE, Palette(automaton_of(rule("Life"))))
    routes.explore(lambda _: True)
    assert routes.to("o1000", bytes(1))[0].cost == 1000 == graph.costs()["o1000"] == len(read)
