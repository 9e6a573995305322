"""Saying that there can be no recipe, and why."""

import pytest
from families import rule

from quadrat import QuadratError, load
from quadrat.colour.subject import subject_of
from quadrat.rules.rule import automaton_of
from quadrat.synthesis.recipes import forcing


@pytest.mark.parametrize(
    ("name", "colours", "reason"),
    [
        ("lwss", 2, "in 2 colours lasts.*one of them always takes over"),
        ("hwss", 2, "in 2 colours lasts.*one of them always takes over"),
        ("blinker", 3, "in 3 colours lasts.*each loses or gains a colour"),
    ],
)
def test_no_colouring_lasts(catalog, name, colours, reason):
    with pytest.raises(QuadratError, match=reason):
        catalog.recipe(load(name), colours=colours, search="1h")


def test_more_colours_than_cells(catalog):
    with pytest.raises(QuadratError, match="only 4 cells"):
        catalog.recipe(load("block"), colours=5, rule="OctLife")


@pytest.mark.slow
@pytest.mark.parametrize("text", ["2A.2B$AB.BA!", "ABA!", ".CD$A2.B$.DC!"])
def test_what_can_be_made_has_another_past(text):
    subject = subject_of(load(text, rule="QuadLife"))
    assert forcing.forced_patch(subject.observer.cycle(subject.cells, 16), automaton_of(rule("QuadLife"))) is None


@pytest.mark.slow
def test_a_colouring_that_has_no_other_past(catalog):
    blocks = "AD.AA.CD.BA$BC.DB.DA.DB2$BC.BC.AA.BD$DD.CC.DD.AD2$AD.DA.DB.AD$BD.DA.DA.DB2$BB.AD.CB.BC$BC.CD.DD.CB!"
    recipe = catalog.recipe(load(blocks, rule="QuadLife"), search="1h")
    assert recipe.cost is None and "in these colours: a patch with 62 of its cells has no past" in recipe.impossible
