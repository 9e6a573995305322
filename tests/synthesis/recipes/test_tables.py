"""Pages of an object's colourings."""

import pytest
from families import rule

from quadrat import QuadratError, load


@pytest.mark.slow
def test_the_pages_together_are_the_table(catalog):
    table = catalog.recipe_table(load("boat"), colours=3)
    pages = [catalog.recipe_page(load("boat"), colours=3, offset=offset, count=10) for offset in (0, 10)]
    rows = [row for page in pages for row in page.rows]
    assert rows == sorted(table, key=lambda row: row.cost or 1000) and len(rows) == pages[1].total == 15
    assert pages[0].by_colours == {1: 1, 2: 9, 3: 15, 4: 6} and pages[0].all_listed and pages[0].exhaustive
    assert pages[0].known_by_colours[3] == sum(row.cost is not None for row in table)


def test_an_object_with_too_many_colourings_has_only_those_with_a_recipe(catalog):
    page = catalog.recipe_page(load("xs14_69bqic"))
    assert not page.all_listed and page.by_colours == page.known_by_colours and all(row.cost for row in page.rows)
    assert page.total == len(page.rows) > 1


def test_a_rule_without_the_glider_has_colourings_but_no_costs(catalog):
    block = load("2A$2A!", rule=rule("Colour_B34S34_Polygon5"))
    page = catalog.recipe_page(block)
    assert page.rows and not any(row.cost for row in page.rows) and catalog.recipe_page(block, known=True).total == 0
    with pytest.raises(QuadratError, match="negative"):
        catalog.recipe_page(block, offset=-1)


def test_an_alternative_has_a_sheet_of_its_own(catalog):
    (other,) = catalog.recipe(load("beehive"), alternatives=1).alternatives
    assert load(other.sheet).population == 6 + sum(step.pattern.population for step in other.steps)
