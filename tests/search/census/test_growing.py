"""Guns and puffers in a census, under Catagolue's codes."""

import hashlib
import math
from functools import reduce
from operator import or_

import naive_census
import pytest
from catalogs import empty_catalog
from oracles import cells_of, command, sql

import quadrat
from quadrat import load
from quadrat.search.census.job import plan

# These are Catagolue's codes for the two switch engines.
BLOCK_LAYING = "yl144_1_16_afb5f3db909e60548f086e22ee3353ac"
GLIDER_PRODUCING = "yl384_1_59_7aeb1999980c43b4945fb7fcdb023326"


@pytest.fixture
def catalog(tmp_path):
    with empty_catalog(tmp_path / "growing.db") as catalog:
        yield catalog


def test_a_soup_that_makes_a_switch_engine():
    _, tally = plan(quadrat.load_rule("Life"), "C1", "starter_", 50_000, 10**6)(92304, 92305, math.inf)
    assert (tally.counts, tally.samples) == ({BLOCK_LAYING: 1}, {BLOCK_LAYING: [92304]})


@pytest.mark.slow
def test_each_engine_is_counted_apart_from_the_ash_and_stored_once(catalog):
    one = quadrat.soup("starter_92304")
    two = one | one.rotated(180).shifted(4000, 4000) | load("pentadecathlon").shifted(2000, 1000)
    result = catalog.census(patterns=[two, load("block")], workers=1)
    assert (result.census, result.engines) == ({BLOCK_LAYING: 2, "xs4_33": 1}, {BLOCK_LAYING: "puffer"})
    (engine,) = catalog.query(kind="puffer")
    assert engine.id == catalog.find(one).id and engine.population < 100 and engine.output == {"xs4_33": 8}
    assert catalog.query(apgcode=BLOCK_LAYING)[0].occurrences[0].count == 2 and catalog.check() == []
    assert catalog.census(patterns=[two, load("block")], workers=1).engines == result.engines


@pytest.mark.slow
def test_a_guns_code_is_that_of_its_naive_populations(catalog):
    cells, counts = naive_census.life(cells_of(load("gosper-gun")), 60), []
    for _ in range(31):
        counts.append(len(cells))
        cells = naive_census.life(cells, 1)
    m1, m2 = (sum((counts[i + 1] - counts[i]) ** power for i in range(30)) for power in (2, 3))
    code = f"yl30_1_5_{hashlib.md5(f'{m1}#{m2}'.encode()).hexdigest()}"
    result = catalog.census(patterns="gosper-gun", max_generation=2000, workers=1)
    assert (result.census, result.engines, result.unsettled) == ({code: 1}, {code: "gun"}, 0)
    # A pattern that is too wide for compiled code gets the same code.
    wide = load("gosper-gun") | load("block").shifted(0, 10**5)
    assert catalog.census(patterns=wide, workers=1).census == {code: 1}


@pytest.mark.slow
def test_fast_growth_is_not_taken_for_chaos(catalog):
    """Six blinker puffers reach the limit on cells while they are still on the strips. Each adds 3 cells in 8."""
    one = load("3bo$bo3bo$o$o4bo$5o4$b2o$2ob3o$b4o$2b2o2$5b2o$3bo4bo$2bo$2bo5bo$2b6o!")
    six = reduce(or_, (one.shifted(0, 60 * number) for number in range(6)))
    ((code, count),) = catalog.census(patterns=six, workers=1).census.items()
    assert code.startswith("yl8_1_3_") and count == 6


@pytest.mark.slow
def test_the_table_names_the_engine(tmp_path):
    quadrat.save(quadrat.soup("starter_92304"), one := tmp_path / "soup.rle")
    assert f"{BLOCK_LAYING}  Block-laying switch engine" in command("census", "--patterns", one).stdout


@pytest.mark.slow
def test_a_haul_that_was_counted_without_these_codes_is_counted_again(catalog):
    patterns = [quadrat.soup("starter_92304"), load("block")]
    catalog.census(patterns=patterns, workers=1)
    sql(
        catalog.path,
        f"UPDATE objects SET apgcode = 'zz_GROWING', key = zeroblob(16) WHERE apgcode = '{BLOCK_LAYING}'",
        """UPDATE jobs SET tallies = '{"version": 1, "counts": {"zz_GROWING": [1, 0], "xs4_33": [1, 1]}}'""",
    )
    result = catalog.census(patterns=patterns, workers=1)
    counted = {entry.apgcode for entry in catalog.query(tallies=True) + catalog.query() if entry.occurrences}
    assert result.growing == 0 and set(result.census) == counted == {BLOCK_LAYING, "xs4_33"}
