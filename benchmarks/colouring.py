"""All the colourings of a ten-glider step: on its ancestry circuit, and by simulating each."""

import itertools
import sys
import time

import numpy as np
from measure import HERE, machine, print_heading, print_row

import quadrat
from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.colour.ancestry import Palette
from quadrat.hashlife.engine import universe_for
from quadrat.hashlife.steppers.registry import cell_stepper
from quadrat.rules.rule import automaton_of
from quadrat.synthesis.recipes.routes import ancestry_of
from quadrat.synthesis.steps import gliders, replay

sys.path.append(str(HERE.parent))
from tools import step_folder

SAMPLE = 2000


def ten_gliders() -> list[gliders.Glider]:
    """The shipped steps of four and of six gliders that have the most births, side by side."""
    shipped = [step for step in step_folder.read("collisions.sjk") if not step.input and step.output.startswith("xs")]
    four, six = (max((s for s in shipped if len(s.gliders) == n), key=lambda step: len(step.births)) for n in (4, 6))
    return [*four.gliders, *gliders.moved(six.gliders, (1, 0, 0, 1), 200, 70)]


def main() -> None:
    quadlife = Observer(quadrat.load_rule("QuadLife"))
    collision = ten_gliders()
    paints = np.array(list(itertools.product(range(4), repeat=10)), np.uint8)
    began = time.perf_counter()
    step = replay.replay(arrays.NOTHING, collision, quadlife.plain, "")
    outputs = Palette(automaton_of(quadlife.rule)).evaluate(ancestry_of(step, quadlife.plain), paints)
    circuit = time.perf_counter() - began

    # The quickest way that Quadrat has to run a small pattern: the tile stepper, with no quadtree.
    cells, tiles, chosen = (
        gliders.cells_of(step.gliders),
        cell_stepper(universe_for(automaton_of(quadlife.rule)), None),
        range(0, len(paints), len(paints) // SAMPLE),
    )
    began, ends = time.perf_counter(), []
    for row in chosen:
        cells[:, 2] = paints[row].repeat(5) + 1
        tiles.put(cells)
        tiles.run(step.generations)
        ends.append(tiles.take())
    simulation = (time.perf_counter() - began) / len(chosen) * len(paints)
    symmetry = automaton_of(quadlife.rule).symmetries[step.placing[0]]
    assert all(
        (arrays.transformed(end, symmetry)[:, 2] == outputs[row] + 1).all()
        for row, end in zip(chosen, ends, strict=True)
    )

    print(f"{machine()}. {len(paints):,} colourings, {step.generations} generations, {len(step.births)} births.\n")
    print_heading("method", "s", "ratio")
    print_row("making and evaluating the circuit", f"{circuit:.3f}", "")
    print_row(f"simulating each, scaled from {len(chosen):,}", f"{simulation:.1f}", f"{simulation / circuit:.0f}")


if __name__ == "__main__":
    main()
