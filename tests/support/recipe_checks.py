"""Running recipes outside our engine."""

import naive
import naive_census
import numpy as np
from families import FAMILIES
from oracles import bgolly, cells_of, normalised

import quadrat


def check_naively(stages, wanted, name="QuadLife"):
    """Each step is the last one's output and single-coloured gliders, and leaves exactly the next one's input."""
    before = {}
    for stage in stages:
        start = cells_of(stage.pattern)
        assert before.items() <= start.items()
        added = naive_census._islands({place: state for place, state in start.items() if place not in before})
        assert [(len(each), len(set(each.values()))) for each in added] == [(5, 1)] * stage.gliders
        before = naive.run(FAMILIES[name], start, stage.generations)
    assert before == wanted


def from_far_away(step, before, generations):
    """The step's gliders so many generations earlier, which must be a multiple of 4 and of its input's period."""
    start = cells_of(step.pattern)
    assert before.items() <= start.items()
    islands = naive_census._islands({place: state for place, state in start.items() if place not in before})
    assert [(len(each), len(set(each.values()))) for each in islands] == [(5, 1)] * step.gliders
    earlier = dict(before)
    for island in islands:
        dx, dy = np.subtract(min(naive_census.life(dict.fromkeys(island, 1), 4)), min(island)) * (generations // 4)
        earlier |= {(x - int(dx), y - int(dy)): state for (x, y), state in island.items()}
    return earlier


def check_in_golly(recipe, wanted, folder):
    """Golly runs each step from when its gliders were 120 cells away, and ends on exactly the next one's input."""
    is_coloured = wanted.rule.states > 2
    if is_coloured:
        quadrat.export_rule(wanted.rule, folder)
    before = {}
    for step in recipe.steps:
        earlier = from_far_away(step, before, 480)
        cells = [(x, y, state) for (x, y), state in earlier.items()]
        quadrat.save(quadrat.Pattern.from_cells(cells, wanted.rule), folder / "step.rle")
        algorithm = ("RuleLoader", folder) if is_coloured else ()
        before = cells_of(step.pattern.advanced(step.generations))
        assert bgolly(folder / "step.rle", 480 + step.generations, *algorithm)[0] == normalised(before)
    assert before == cells_of(wanted) and recipe.cost == sum(step.gliders for step in recipe.steps)
