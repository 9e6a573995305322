import itertools
import math
import re

import naive
import numpy as np
import pytest
from families import FAMILIES, pattern, rule
from oracles import bgolly, cells_of, command, normalised, rows

import quadrat
from quadrat.api.rules import describe_rule
from quadrat.rules.figures import FALLBACK, parse_figure

COLOURED = [name for name in FAMILIES if re.match("Colour|Imm|Quad|Oct", name)]


def needs_fallback(figure, parents):

    sets = np.array(list(itertools.combinations_with_replacement(range(figure.colours), parents)))
    return FALLBACK in figure.children(sets)


@pytest.mark.parametrize("name", sorted({row["figure"] for row in rows("geometric_fallback.csv")}))
def test_when_the_fallback_occurs(name):
    spelling = re.sub(r"simplex(\d)v", r"simplex\1", re.sub(r"(\d+)-gon", r"polygon\1", name)).replace(
        "cell16", "orthoplex4"
    )
    figure = parse_figure(spelling)
    for row in rows("geometric_fallback.csv"):
        parents = int(row["parents"])
        if row["figure"] == name and math.comb(figure.colours + parents - 1, parents) < 50_000:
            assert (figure.colours, needs_fallback(figure, parents)) == (
                int(row["colours"]),
                row["needs_fallback"] == "yes",
            )


@pytest.mark.parametrize(
    ("sides", "safe"),
    [(3, "124578"), (4, "1357"), (5, "1234678"), (6, "157"), (7, "1234568"), (8, "1357"), (9, "12458")],
)
def test_safe_births_with_straight_distances(sides, safe):
    figure = parse_figure(f"Polygon{sides}-straight")
    assert "".join(str(parents) for parents in range(1, 9) if not needs_fallback(figure, parents)) == safe


def test_the_fallback_is_warned_of():
    with pytest.warns(quadrat.QuadratWarning, match="colours 1, 2, 4 .* fall back to colour 1"):
        quadrat.load_rule("Colour_B34S34_Polygon5")
    assert quadrat.load_rule("Colour_B34S34_Polygon5-straight").states == 6


def test_interchangeable_colours():
    assert describe_rule(rule("QuadLife")).interchangeable_states == ((1, 2, 3, 4),)
    assert describe_rule(rule("Colour_QuadLife_QuadLife")).interchangeable_states == (tuple(range(1, 17)),)
    assert describe_rule(rule("Colour_B34S34_Polygon5")).interchangeable_states == ((2, 5), (3, 4))


@pytest.mark.slow
def test_only_an_outsize_figure_is_looked_up():
    assert [name for name in COLOURED if describe_rule(rule(name)).kernel == "table"] == ["Colour_Polygon40"]


@pytest.mark.slow
def test_quadlife_witnesses_have_their_periods():
    for row in rows("quadlife_period_witnesses.csv"):
        start, period = (
            quadrat.load(row["rows"].replace("/", "$") + "!", rule="QuadLife"),
            int(row["strict_period"]),
        )
        shape = normalised(cells_of(start))
        divisors = [d for d in range(1, period + 1) if period % d == 0]
        assert [d for d in divisors if normalised(cells_of(start.advanced(d))) == shape] == [period]


@pytest.mark.slow
@pytest.mark.parametrize("name", [*COLOURED, "ETPCA-0347", "ETPCA-0157", "ETPCA-0620", "ETPCA-0467", "LifeHistory"])
def test_golly_runs_an_exported_rule_as_we_do(golly, tmp_path, name):
    start = pattern(name, naive.soup(1, rule(name).states, 30, 30))
    assert re.fullmatch(r"[A-Za-z0-9_-]+", start.rule.name)
    assert command("rule", "export", name, "-o", tmp_path).returncode == 0
    quadrat.save(start, tmp_path / "start.rle")
    assert normalised(cells_of(start.advanced(45))) == bgolly(tmp_path / "start.rle", 45, "RuleLoader", tmp_path)[0]
