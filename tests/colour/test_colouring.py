import itertools
from collections import Counter, defaultdict
from fractions import Fraction

import naive
import numpy as np
import pytest
from families import FAMILIES, rule
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import answer, cells_of, decode_rle, normalised, picture, refusal, rows

import quadrat
from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.colour import blend, colourings
from quadrat.colour.ancestry import Palette
from quadrat.colour.subject import subject_of
from quadrat.rules.rule import automaton_of


def as_array(cells):
    return arrays.ordered(np.array([(x, y, state) for (x, y), state in cells.items()]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in FAMILIES if name.startswith("Colour") or name.endswith(("Life", "tion"))]
)
@settings(max_examples=4)
@given(st.integers(0, 999), st.integers(0, 14))
def test_the_circuit_agrees_with_direct_simulation(name, seed, generations):
    start, automaton = as_array(naive.soup(seed, 2, 5, 5)), automaton_of(rule(name))
    final, ancestry = colourings.ancestry_of(start, generations, Observer(rule(name)).plain)
    paints = np.random.default_rng(seed).integers(0, automaton.states - 1, (70, len(start)), np.uint8)
    results = Palette(automaton).evaluate(ancestry, paints)
    for row in (0, 69):
        given_cells = {(x, y): int(colour) + 1 for (x, y, _), colour in zip(start.tolist(), paints[row], strict=True)}
        ours = {(x, y): int(colour) + 1 for (x, y, _), colour in zip(final.tolist(), results[row], strict=True)}
        assert ours == naive.run(FAMILIES[name], given_cells, generations)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "counts"),
    [
        ("block tub", [1, 3, 2, 1]),
        ("boat", [1, 9, 15, 6]),
        ("beehive ship", [1, 13, 30, 23]),
        ("loaf", [1, 35, 160, 183]),
        ("eater", [1, 63, 301, 350]),
        ("pond", [1, 26, 145, 247]),
        ("blinker", [1, 1, 0, 0]),
        ("glider", [1, 1, 0, 1]),
        ("lwss", None),
    ],
)
def test_counts(names, counts):
    for name in names.split():
        listed = [len(list(quadrat.colourings(quadrat.load(name), colours=number))) for number in range(1, 5)]
        assert list(quadrat.count_colourings(quadrat.load(name)).by_colours.values()) == listed
        assert listed == counts if counts else listed[1] == 0


@pytest.mark.parametrize("name", ["OctLife", "Colour_Square", "Colour_Triangle_Line"])
def test_counting_and_listing_agree_where_not_all_colours_are_alike(name):
    boat = quadrat.load("boat", rule=rule(name))
    listed = Counter(each.colours for each in quadrat.list_colourings(boat))
    assert Counter(quadrat.count_colourings(boat).by_colours) == listed


@pytest.mark.slow
def test_a_ship_of_period_one_is_not_counted_as_a_still_life():
    """In Seeds the moon moves a cell in each generation, and its colours mix as it goes."""
    moon, name = decode_rle("b2o$o2bo!"), "Colour_B2S_Line"
    transition = naive.coloured(naive.polygon_child(2), (2,), ())
    lasting = set()
    for states in itertools.product((1, 2), repeat=4):
        lasting.add(len(set(naive.run(transition, dict(zip(moon, states, strict=True)), 8).values())))
    counts = quadrat.count_colourings(quadrat.load("b2o$o2bo!", rule=rule(name))).by_colours
    assert {colours for colours, count in counts.items() if count} == lasting
    assert sum(counts.values()) == len(quadrat.list_colourings(quadrat.load("b2o$o2bo!", rule=rule(name))))


def test_a_count_too_large_to_list():
    """With no symmetry it is a Stirling number."""
    still = "2o$obo$2bo$2b2o5$" * 4 + "2o$2o!"
    assert answer("colour", "count", still, "--colours", 2)["count"] == 2**31 - 1
    assert "to try" in refusal("color", "list", still)


EXHAUSTIVE = {
    **{"glider": [4, 12], "toad": [2, 4, 8], "clock": [2, 4, 8], "xp2_31ago": [2, 4, 6], "xp2_g0k053z11": [2, 4, 6]},
    **{"xp2_0g0k053z32": [2, 6, 8], "xp3_695qc8zx33": [3, 6, 12, 18], "xp3_32aczy0354c": [3, 6, 9, 18]},
    **{"xp4_37bkic": [4, 12], "xp6_ccb7w66z066": [6, 18], "lwss": [4, 8, 16], "mwss": [4, 8, 16], "hwss": [4, 8, 16]},
    **{"xp2_g45h1sz03": [2, 6, 8, 16, 18], "xp3_4hh186z07": [3, 6], "xp8_g3jgz1ut": [8, 24]},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EXHAUSTIVE)
def test_exhaustive_periods_with_their_witnesses(name):
    found = quadrat.colour_periods(quadrat.load(name), samples=1)
    assert (found.periods, found.exhaustive) == (EXHAUSTIVE[name], True)
    for period, witness in found.witnesses.items():
        history = [decode_rle(witness)]
        for _ in range(period):
            history.append(normalised(naive.run(FAMILIES["QuadLife"], history[-1], 1)))
        assert history[1:].index(history[0]) == period - 1


@pytest.mark.slow
def test_every_witness_has_its_period_on_the_circuit():
    for row in rows("quadlife_period_witnesses.csv"):
        found = subject_of(arrays.to_pattern(as_array(picture(row["rows"])), rule("QuadLife")))
        (laps,) = found.shape.settled((found.cells[None, :, 2] - 1).astype(np.uint8))[1]
        assert laps * found.cycle.period == int(row["strict_period"])


def test_a_sample_says_so(monkeypatch):
    # This ship has too many colourings for any limit, and a small one spares the work of finding that out.
    monkeypatch.setattr(colourings, "_MAX_HELD", 1000)
    found = quadrat.colour_periods(quadrat.load("xq12_fh1i0i1hfzw8sms8zxfjf"), samples=5000)
    assert (found.exhaustive, found.samples) == (False, 5000)
    assert {12, 36} < set(found.periods) <= {12, 24, 36, 48, 72, 144}


def _averaged(cells, generations):
    for _ in range(generations):
        near = defaultdict(list)
        for (x, y), (dx, dy) in itertools.product(cells, naive.MOORE):
            near[x + dx, y + dy].append(cells[x, y])
        lives = ((place, parents) for place, parents in near.items() if len(parents) in (3, 3 - (place in cells)))
        cells = {place: cells[place] if place in cells else sum(parents) / 3 for place, parents in lives}
    return cells


@given(st.integers(0, 999), st.integers(0, 12))
def test_blends_are_exact(seed, generations):
    start = as_array(cells := naive.soup(seed, 5, 5, 5))
    final, ancestry = colourings.ancestry_of(arrays.plain(start), generations, Observer(rule("Life")), averaging=True)
    blends = blend.blended(ancestry, [(Fraction(state),) for state in start[:, 2].tolist()])
    expected = _averaged({place: Fraction(state) for place, state in cells.items()}, generations)
    assert {(x, y): value for (x, y, _), (value,) in zip(final.tolist(), blends, strict=True)} == expected


@pytest.mark.parametrize("name", ["glider", "beacon", "lwss", "xp4_37bkic", "xp3_32aczy0354c", "xp2_882030kgz010602"])
def test_the_equilibrium_is_what_a_long_run_tends_to(name):
    start, period = arrays.of_pattern(quadrat.load(name)), quadrat.identify(quadrat.load(name)).period
    lap = colourings.ancestry_of(start, period, Observer(rule("Life")), averaging=True)[1]
    limits, converges = blend.equilibrium(lap, [(Fraction(n**2 % 7),) for n in range(len(start))])
    later = _averaged({(x, y): n**2 % 7 for n, (x, y, _) in enumerate(start.tolist())}, 300 * period)
    reached = [later[place] for place in sorted(later, key=lambda place: place[::-1])]
    assert converges and [float(value) for (value,) in limits] == pytest.approx(reached, abs=1e-6)


def test_colours_that_go_round_have_only_an_average():
    swap = colourings.Ancestry(3, ((0, 2, 2),), (1, 0, 3))
    limits, converges = blend.equilibrium(swap, [(Fraction(n),) for n in (0, 1, 9)])
    assert (limits, converges) == ([(Fraction(1, 2),)] * 3, False)


@pytest.mark.slow
def test_the_commands():
    assert answer("colour", "periods", "glider").items() >= {"periods": [4, 12], "exhaustive": True}.items()
    assert answer("color", "count", "beehive", "--colours", 2, "--rule", "Immigration")["count"] == 13
    assert [cells_of(quadrat.load(row["rle"])) for row in answer("colour", "list", "blinker", "--colours", 2)] == [
        picture("ABA")
    ]
    blinker = answer("colour", "blend", "AAB!", "-g", 1, "--values", "#ff0000,0:0:1")["cells"]
    assert [cell["value"] for cell in blinker] == [["2/3", "0", "1/3"], ["1", "0", "0"], ["2/3", "0", "1/3"]]
    assert "must be a still life" in refusal("colour", "count", "acorn")
    assert "from 1 to that" in refusal("colour", "count", "block", "--colours", 5)
    assert "colour variant" in refusal("colour", "count", "etpca-block")
