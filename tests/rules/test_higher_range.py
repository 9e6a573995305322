"""Larger than Life and HROT, as rules. Their plain data is stepped here, so that no stepper is involved."""

import pickle
import random
import re

import naive
import numpy as np
import pytest
from families import rule
from oracles import decode_rle, rows

import quadrat
from quadrat.api.rules import describe_rule, export_rule
from quadrat.rules.rule import automaton_of, grid_of

GOLLY5 = [row for row in rows("golly5_rules.csv") if re.match(r"R?\d+,", row["rule"])]
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"


def stepped(name, cells, generations):
    """What the rule's phases say, by the meaning that `WeightedSums` documents."""
    found = rule(name)
    phases, grid = automaton_of(found).phases, grid_of(found)
    for generation in range(generations):
        phase = phases[generation % len(phases)]
        assert phase.has_quiet_background
        if phase.sums is None:
            cells = naive.run(naive.of_outcome(phase.outcome), cells, 1)
        elif cells:
            cells = summed(phase.sums, cells, grid)
    return cells


def summed(sums, cells, grid):
    xs, ys = np.array(list(cells)).T
    reach = sums.radius
    box = (xs.min() - reach, ys.min() - reach, xs.max() + reach, ys.max() + reach)
    left, top, right, bottom = grid.bounds if grid else box
    states = np.zeros((bottom - top + 1, right - left + 1), int)
    states[ys - top, xs - left] = list(cells.values())
    worth = np.pad(np.array(sums.state_weights)[states], reach, "wrap" if grid and grid.kind == "T" else "constant")
    windows = np.lib.stride_tricks.sliding_window_view(worth, sums.weights.shape)
    even, odd = (np.einsum("yxij,ij->yx", windows, weights) for weights in (sums.weights, sums.weights[::-1]))
    after = {}
    for (y, x), state in np.ndenumerate(states):
        place = (int(left + x), int(top + y))
        totals = odd if sums.checkered and sum(place) % 2 else even
        after[place] = sums.next_state(int(state), int(totals[y, x]))
    return {place: state for place, state in after.items() if state}


@pytest.mark.slow
@pytest.mark.parametrize("row", GOLLY5, ids=lambda row: row["rule"])
def test_the_data_gives_what_golly_5_gives(row):
    start = {(x + int(row["left"]), y + int(row["top"])): s for (x, y), s in decode_rle(row["rle"]).items()}
    cells = stepped(row["rule"], start, int(row["generations"]))
    width, height = np.ptp(list(cells), axis=0) + 1
    assert (len(cells), width, height) == (int(row["population"]), int(row["width"]), int(row["height"]))


def random_rule(seed, letter):
    """A spelling, and the arguments of the naive simulator."""
    draw = random.Random(f"{seed}{letter}")
    reach, states, extra = draw.choice([1, 2, 2, 3]), draw.choice([2, 2, 4]), {}
    square = [(x, y) for y in range(-reach, reach + 1) for x in range(-reach, reach + 1)]
    suffix = draw.choice(["", "H", "L"])
    if letter == "@":
        weights = {place: draw.randrange(2) for place in square if place != (0, 0)}
        shape = f"@{int(''.join(map(str, weights.values())), 2):0{len(weights) // 4}x}{suffix}"
    elif letter == "W":
        weights = {place: draw.randrange(-2, 6) for place in square}
        digits, sign = draw.choice([(1, 8), (2, 128)])
        shape = "W" + "".join(f"{sign - w if w < 0 else w:0{digits}x}" for w in weights.values())
        if seed % 2:
            extra["state_weights"] = [draw.randrange(3) for _ in range(states)]
            shape += "," + "".join(map(str, extra["state_weights"]))
        shape += suffix
    else:
        weights, shape = naive.range_weights(letter, reach), letter
    worth = extra.get("state_weights", [0, 1])
    counts = range(sum(w for w in weights.values() if w > 0) * max(worth) + 1)
    birth, survival = ({count for count in counts if draw.random() < 0.4} for _ in range(2))
    if states > 2:
        birth.discard(sum(weights.values()) * worth[0])
    name = f"R{reach},C{states},S{','.join(map(str, survival))},B{','.join(map(str, birth))},N{shape}"
    return name, dict(weights=weights, birth=birth, survival=survival, states=states, flips=shape[-1] == "L", **extra)


@pytest.mark.parametrize("letter", "MNC2BD+X*#GHA3L@W")
def test_every_neighbourhood_matches_the_naive_one(letter):
    for seed in range(16 if letter in "W@" else 4):
        name, arguments = random_rule(seed, letter)
        cells = naive.soup(seed, arguments["states"], 5, 5)
        assert stepped(name, cells, 2) == naive.run_sums(cells, 2, **arguments), name


@pytest.mark.parametrize("letter", "MNHA3L@W")
def test_symmetries_commute_with_the_naive_step(letter):
    name, arguments = random_rule(2, letter)
    cells = naive.soup(1, arguments["states"], 4, 4)
    after = naive.run_sums(cells, 1, **arguments)
    for symmetry in automaton_of(rule(name)).symmetries:
        turned = naive.run_sums({symmetry(*place): s for place, s in cells.items()}, 1, **arguments)
        assert turned == {symmetry(*place): s for place, s in after.items()}


def test_numbers_of_symmetries():
    counts = {letter: len(describe_rule(f"R2,C2,S2,B3,N{letter}").symmetries) for letter in "MGHA3L"}
    assert counts == {"M": 8, "G": 8, "H": 12, "A": 12, "3": 6, "L": 2}


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("5,34,45,34,58", BOSCO),
        ("r5b34t45s34t58", BOSCO),
        ("r5, c2, m1, s34..58, b34..45, nm", BOSCO),
        ("R5,C1,S33-40,41,42-57,B45,34-45,NM", "R5,C0,S33-57,B34-45"),
        ("R5,C0,M0,S33..57,B34..45,NM", "R5,C0,M0,S33..57,B34..45,NM"),
        ("R5,C0,S33-57,B34-45,N@" + "f" * 30, "R5,C0,S33-57,B34-45,N@" + "F" * 30),
        ("R5,C0,S34-58,B34-45,NW" + "1" * 121, "R5,C0,S34-58,B34-45,NW" + "1" * 121),
    ],
)
def test_spellings_of_boscos_rule(spelling, name):
    assert (rule(spelling), rule(spelling).name) == (rule(BOSCO), name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spelling", "ordinary"),
    [
        ("R1,C2,S2-3,B3", "B3/S23"),
        ("1,3,3,3,4", "B3/S23"),
        ("R1,C0,M1,S1..1,B1..1,NN", "B1/S0V"),
        ("R1,C2,S3-4,B2,NH", "B2/S34H"),
        ("R1,C4,S3-5,B2", "345/2/4"),
        ("g4r1b2t2s4t6", "345/2/4"),
        ("R1,C2,S2-3,B0,3", "B03/S23"),
        ("R2,C2,S2-3,B3,NW0000001110010100111000000", "B3/S23"),
    ],
)
def test_a_range_1_rule_is_the_ordinary_rule(spelling, ordinary):
    assert rule(spelling) == rule(ordinary)
    assert describe_rule(spelling).kernel == "circuit"


def test_identity():
    names = [BOSCO, "R5,C3,M1,S34..58,B34..45,NM", "R5,C0,M0,S34..58,B34..45,NM", "R5,C0,M1,S34..45,B34..58,NM"]
    names += ["R5,C0,M1,S34..58,B34..45,NC", "R6,C0,M1,S34..58,B34..45,NM"]
    assert len({rule(name).digest for name in names}) == len(names)
    assert rule(BOSCO).digest == "133a214bfafcca766049e5591b564599", "digests are stored, so they must never change"
    assert pickle.loads(pickle.dumps(rule(BOSCO + ":T50,40"))) == rule(BOSCO + ":T50,40")


@pytest.mark.slow
def test_the_greatest_range():
    facts = describe_rule("R500,C0,M1,S256694..390374,B231893..306545,NM")
    assert (facts.family, facts.range, facts.kernel, facts.gates) == ("Larger than Life", 500, "sums", None)


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("R501,C0,S2,B3", "from 1 to 500"),
        ("R0,C0,S2,B3", "from 1 to 500"),
        ("R251,C0,S2,B3,NL", "from 1 to 250"),
        ("R51,C0,S2,B3,NG", "from 1 to 50"),
        ("R2,C257,S2,B3", "the limit is 256"),
        ("R2,C0,S25,B3", "count 25 is above 24"),
        ("R2,C0,M1,S9..3,B3..3,NM", "run backwards"),
        ("R2,C0,S2--3,B3", "neither a count"),
        ("R2,C0,S2,B3,NQ", "not a neighbourhood"),
        ("R2,C0,S2,B3,N@89189", "takes 6 hexadecimal digits"),
        ("R1,C0,S2,B3,NW1111", "takes 9 or 18"),
        ("R1,C3,S2,B3,NW111101111,01", "weights for 2"),
        ("R2,C3,S2,B0", "can't have B0"),
        ("R2,B3,S2", "write a Larger than Life rule like"),
        (BOSCO + ":K50*,50", "on a plane, or on a torus"),
        (BOSCO + ":T50+1,50", "without a shift"),
        (BOSCO + ":T50,9", "Golly would enlarge the grid to 50 by 10"),
    ],
)
def test_bad_rules_name_the_cause(spelling, cause):
    with pytest.raises(quadrat.QuadratError, match=re.escape(cause)):
        quadrat.load_rule(spelling)


def test_it_has_no_rule_file():
    with pytest.raises(quadrat.QuadratError, match="can't hold a rule of a higher range"):
        export_rule(BOSCO)
