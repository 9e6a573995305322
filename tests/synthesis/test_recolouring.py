"""The search for recolouring steps."""

import numpy as np
import pytest
from catalogs import empty_catalog
from families import FAMILIES, rule
from naive import run
from naive_census import normalised, square_images
from oracles import cells_of
from recipe_checks import check_naively

from quadrat import load
from quadrat.colour.ancestry import Palette
from quadrat.rules.rule import automaton_of
from quadrat.synthesis.salvos.circuits import Tracer
from quadrat.synthesis.salvos.salvo_filter import SalvoKind, WantedObjects, filter_for
from quadrat.synthesis.steps import gliders, replay

LIFE = gliders.observer_for(rule("Life"))


@pytest.mark.parametrize(("source", "product"), [("xs7_25ac", "xs6_696"), ("xp2_7e", "xs4_33"), ("", "xs7_2596")])
def test_the_tracers_circuits_agree_with_simulation(source, product):
    kind, salvo_filter, draw = (
        SalvoKind(source, (1, 1) if source else (1, 1, 1)),
        filter_for(LIFE),
        np.random.default_rng(0),
    )
    hits = salvo_filter.hits(kind, WantedObjects([product], LIFE), 1, 0, 5000)
    salvos, palette = hits[:, 2:].reshape(len(hits), -1, 3), Palette(automaton_of(rule("QuadLife")))
    found = list(Tracer(LIFE).novel(source, product, salvos, set()))[:3]
    assert len(found) == 3
    target, shape = replay.cycle_of(source, LIFE), replay.cycle_of(product, LIFE).phases[0]
    for traced in found:
        start = int(salvo_filter.film(source, salvos[traced.row][None], 0)[0][0]) // target.period * target.period
        cells = replay.freely(target, salvos[traced.row].tolist(), start)[:, :2].tolist()
        colours = draw.integers(0, 4, traced.ancestry.inputs, np.uint8)
        states = [*colours[: -kind.gliders], *colours[-kind.gliders :].repeat(5)]
        before = {(x, y): int(state) + 1 for (x, y), state in zip(cells, states, strict=True)}
        (ends,) = palette.evaluate(traced.ancestry, colours[None]).tolist()
        expected = {(x, y): colour + 1 for (x, y, _), colour in zip(shape.tolist(), ends, strict=True)}
        after = run(FAMILIES["QuadLife"], before, traced.settled - start)
        # Every 24th image has its colours as they were.
        assert normalised(after) in [normalised(image) for image in square_images(expected)][::24]


@pytest.mark.slow
def test_a_search_on_demand_recolours(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        catalog.search_steps()
        wanted = load("AB$CD!", rule="QuadLife")
        assert catalog.recipe(wanted).cost is None
        check_naively(catalog.recipe(wanted, search="1h", workers=1).steps, cells_of(wanted))
        assert catalog.recipe(wanted).cost
