"""The compiled analysis against plain Python on dictionaries of cells."""

import itertools
import random

import naive
import numpy as np
import pytest
from families import FAMILIES, pattern, rule
from oracles import cells_of, rows

from quadrat import FormatError, identify, load, load_rule
from quadrat.analysis import canonical, periods, pieces
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import Batch
from quadrat.analysis.observer import Observer
from quadrat.formats import apgcode, rle
from quadrat.hashlife import measurement

AROUND = list(itertools.product((-1, 0, 1), repeat=2))


def listed(cells):
    return np.array([(x, y, cells[x, y]) for y, x in sorted(place[::-1] for place in cells)], np.int64).reshape(-1, 3)


@pytest.mark.parametrize("name", [name for name in FAMILIES if "Polygon40" not in name])
def test_lists_step_as_the_naive_simulator_does(name):
    observer = Observer(rule(name))
    for seed, far in itertools.product(range(2), (0, 1 << 47)):
        cells = naive.soup(seed, rule(name).states, 5, 4)
        cells |= {(x + far + 9, y - far): state for (x, y), state in cells.items()}
        if not cells:
            continue
        for found in observer.generations(listed(cells), 4):
            assert found.tolist() == listed(cells).tolist()
            cells = naive.run(FAMILIES[name], cells, 1)


@pytest.mark.parametrize("name", list(FAMILIES)[::4])
def test_a_trace_has_every_place_that_the_naive_simulator_visits(name):
    cells = start = naive.soup(3, rule(name).states, 6, 5)
    visited = set(cells)
    for _ in range(3):
        cells = naive.run(FAMILIES[name], cells, 1)
        visited |= set(cells)
    places, last = Observer(rule(name)).trace(listed(start), 3)
    assert places[: len(start)].tolist() == listed(start).tolist()
    assert sorted(map(tuple, places[:, :2].tolist())) == sorted(visited)
    assert arrays.ordered(last).tolist() == listed(cells).tolist()


def test_a_summary_depends_on_the_cells_but_not_on_their_order_or_place():
    soups = [listed(naive.soup(seed, 4, 5, 4)) for seed in range(50)]
    for cells in soups:
        (left, top, _), (right, bottom, _) = cells.min(axis=0).tolist(), cells.max(axis=0).tolist()
        box, digest = arrays.summary(cells[::-1] + np.array([-(1 << 47), 5, 0]))
        assert box == (left - (1 << 47), top + 5, right - left + 1, bottom - top + 1)
        assert digest == arrays.summary(cells)[1] != arrays.summary(arrays.plain(cells))[1]
    assert len({arrays.summary(cells)[1] for cells in soups}) == len(soups)


def test_a_trace_at_a_range_too_long_for_tiles():
    observer = Observer(load_rule("R20,C0,S300-700,B300-500"))
    start = listed(naive.soup(1, 2, 36, 36))
    visited = {(x, y) for cells in observer.generations(start, 3) for x, y, _ in cells.tolist()}
    assert sorted(map(tuple, observer.trace(start, 3)[0][:, :2].tolist())) == sorted(visited)
    assert len(visited) > len(start)


def test_a_trace_that_outgrows_its_first_squares():
    glider = cells_of(load("glider"))
    track = {place for time in range(4) for place in naive.run(naive.LIFE, glider, time)}
    places, _ = Observer(rule("Life")).trace(listed(glider), 4 * 5000 - 1)
    assert set(map(tuple, places[:, :2].tolist())) == {(x + n, y + n) for x, y in track for n in range(5000)}


@pytest.mark.parametrize("seed", range(4))
def test_pieces_are_those_that_naive_linking_finds(monkeypatch, seed):
    monkeypatch.setattr(pieces, "_FEW_CELLS", 0)
    start = {}
    for number, (dx, dy) in enumerate(itertools.product(range(0, 60, 15), repeat=2)):
        start |= {(x + dx, y + dy): 1 for x, y in naive.soup(16 * seed + number, 2, 4, 4)}
    groups, cells = {place: {place} for place in start}, start
    owners = {place: place for place in start}
    for _ in range(51):
        for (x, y), dx, dy in itertools.product(cells, range(-2, 3), range(3)):
            a, b = groups[owners[x, y]], groups[owners.get((x + dx, y + dy), owners[x, y])]
            if a is not b:
                groups |= dict.fromkeys(a | b, a | b)
        cells = naive.run(naive.LIFE, cells, 1)
        parents = {(x + dx, y + dy): owner for (x, y), owner in owners.items() for dx, dy in AROUND}
        owners = {place: parents[place] for place in cells}
    *_, division = pieces.divisions(listed(start), Observer(rule("Life")), 50)
    found = {frozenset(map(tuple, piece.cells[:, :2].tolist())) for piece in division.pieces}
    assert found == set(map(frozenset, groups.values())) and len(found) > 1


def test_a_history_longer_than_one_piece_with_a_flashing_background():
    flashing, cells = naive.generations_rule({0, 1, 3}, {0, 2}), naive.soup(1, 2, 9, 9)
    for parity in (0, 1):
        found = Observer(rule("B013/S02"), parity).advanced(listed(cells), 7)
        assert found.tolist() == listed(naive.run_b0(flashing, cells, parity, 7)).tolist()
    acorn, observer = load("acorn"), Observer(rule("Life"))
    assert len(list(observer.histories(arrays.of_pattern(acorn), 5206))) > 1
    assert len(observer.advanced(arrays.of_pattern(acorn), 5206)) == 633


@pytest.mark.parametrize("cells", [[(1, 0, 1), (0, 0, 1)], [(0, 0, 1), (0, 0, 1)], [(0, 0, 2)]])
def test_lists_that_would_mislead_the_compiled_code_are_refused(cells):
    with pytest.raises(ValueError, match="reading order"):
        Observer(rule("Life")).cycle(np.array(cells), 4)


def test_the_periods_of_many_groups_at_once():
    known = {"block": 1, "blinker": 2, "glider": 4, "pulsar": 3, "pentadecathlon": 15, "acorn": 0, "gosper-gun": 0}
    groups = Batch.of([arrays.of_pattern(load(name)) for name in known])
    assert Observer(rule("Life")).periods(groups, 300).tolist() == list(known.values())


def test_listing_a_pattern_wherever_it_lies():
    vast = load("glider") | load("block").shifted(10**30, 0)
    assert len(arrays.of_pattern(vast - load("block").shifted(10**30, 0))) == 5
    for seed, name in enumerate(["B3/S23", "345/2/4", "23/3/256"] * 3):
        draw = random.Random(seed)
        dx, dy = (draw.randint(-(10 ** (2 * seed)), 10 ** (2 * seed)) for _ in range(2))
        cells = naive.soup(seed, rule(name).states, 40, 37)
        expected = {(x + dx, y + dy): state for (x, y), state in cells.items()}
        assert arrays.of_pattern(pattern(name, cells).shifted(dx, dy)).tolist() == listed(expected).tolist()


@pytest.mark.parametrize("reach", [1, 2, 3, 10])
def test_clusters_against_flooding(reach):
    for seed in range(8):
        draw = random.Random(seed)
        places = [(draw.randrange(20 * reach), draw.randrange(20 * reach)) for _ in range(draw.choice([60, 250]))]
        left, expected = set(places), set()
        while left:
            cluster = [left.pop()]
            for x, y in cluster:
                near = {(u, v) for u, v in left if max(abs(u - x), abs(v - y)) <= reach}
                left -= near
                cluster += near
            expected.add(frozenset(cluster))
        found = arrays.clusters(np.array([(x, y, 1) for x, y in places]), reach)
        assert {frozenset((x, y) for x, y, _ in cluster.tolist()) for cluster in found} == expected


@pytest.mark.parametrize("name", ["B3/S23", "345/2/4", "23/3/256", "WireWorld", "Immigration", "QuadLife"])
def test_the_compiled_apgcode_is_the_general_one(name):
    for seed in range(10 if name == "QuadLife" else 40):
        draw = random.Random(seed)
        sides = draw.choice([3, 12, 200]), draw.choice([3, 12, 200])
        phases = [
            listed({tuple(map(draw.randrange, sides)): draw.randrange(1, rule(name).states) for _ in range(count)})
            for count in (draw.randint(1, 30), draw.randint(1, 30))
        ]
        ours, general = canonical.least(phases, rule(name), True), canonical.least_in_general(phases, rule(name), True)
        assert (ours.code, ours.phase, ours.cells.tolist()) == (general.code, general.phase, general.cells.tolist())


def test_measures_against_counting():
    oscillators = [row for row in rows("apgcodes.csv") if row["apgcode"].startswith("xp") and row["rule"] == "B3/S23"]
    assert len(oscillators) > 5
    for row in oscillators:
        found, history = identify(load(row["rle"])), [cells_of(load(row["rle"]))]
        for _ in range(found.period):
            history.append(naive.run(naive.LIFE, history[-1], 1))
        ever, always = set().union(*history), set(history[0]).intersection(*history)
        changes = sum(len(a.keys() ^ b.keys()) for a, b in itertools.pairwise(history))
        lives = [[place in phase for phase in history[:-1]] for place in ever]
        full = sum(all(life[lag:] + life[:lag] != life for lag in range(1, found.period)) for life in lives)
        assert (found.rotor, found.stator) == (len(ever - always), len(always))
        assert (found.heat, found.strict_volatility) == pytest.approx(
            (changes / found.period, full / len(ever)), abs=1e-6
        )


@pytest.mark.parametrize("doublings", [0, 12])
def test_baby_steps_as_lists_and_as_quadtrees(doublings):
    row = load("pentadecathlon")
    for doubling in range(doublings):
        row |= row.shifted(0, 32 << doubling)
    assert periods.is_phase_of(row, row.advanced(22).rotated(), 15)
    assert not periods.is_phase_of(row, row | load("block").shifted(0, 30), 15)
    # A stray cell vanishes at once, and leaves a phase.
    assert not periods.is_phase_of(row, row | load("o!").shifted(0, 30), 15)


def test_compiled_text_is_that_of_the_formats():
    life = rule("Life")
    for seed in range(60):
        draw = random.Random(seed)
        sides = draw.choice([2, 9, 130]), draw.choice([2, 9, 130])
        cells = arrays.normalised(listed({tuple(map(draw.randrange, sides)): 1 for _ in range(draw.randint(1, 60))}))
        code = f"xs{len(cells)}_{apgcode.encoder(cells[:, 0], cells[:, 1], cells[:, 2] - 1, life)([1])}"
        assert arrays.of_apgcode(code, life).tolist() == cells.tolist()
        cells[-1, :2] += draw.choice([0, 10**14])
        assert arrays.to_rle(cells, life) == rle.of_cells(measurement.Cells(*cells.T), life)
    for code in ("xs5_33", "xp2_7y"):
        with pytest.raises(FormatError):
            arrays.of_apgcode(code, life)
