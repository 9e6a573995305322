"""Larger than Life and HROT, on each stepper that runs them."""

import random
import re

import naive
import numpy as np
import pytest
from families import pattern, rule
from oracles import DATA, bgolly, cells_of, decode_rle, normalised, rows, triples
from stepping import explained, stepped

import quadrat
from quadrat.hashlife.histories import envelope, populations
from quadrat.hashlife.kernels import differences
from quadrat.hashlife.pattern import tree_of, with_tree
from quadrat.hashlife.steppers.byte_board import ByteBoard
from quadrat.hashlife.steppers.hashlife import Hashlife
from quadrat.hashlife.steppers.tiles import TileStepper
from quadrat.jit.cpu_count import Contention
from quadrat.rules.rule import automaton_of, grid_of

GOLLY5 = [row for row in rows("golly5_rules.csv") if re.match(r"R?\d+,", row["rule"])]
BOSCO = "R5,C0,M1,S34..58,B34..45,NM"


def results(start, *legs):
    """The cells that each stepper which can run the pattern gives."""
    universe, grid = tree_of(start).universe, grid_of(start.rule)
    steppers = [ByteBoard(universe, grid)] if automaton_of(start.rule).phases[0].sums else []
    if universe.kernel.steps_leaves:
        steppers += [TileStepper(universe, grid)] if grid else [TileStepper(universe), Hashlife()]
    for stepper in steppers:
        yield cells_of(stepped(stepper, start, *legs))


@pytest.mark.parametrize("row", GOLLY5, ids=lambda row: row["rule"])
def test_every_stepper_gives_what_golly_5_gives(row):
    start = {(x + int(row["left"]), y + int(row["top"])): s for (x, y), s in decode_rle(row["rle"]).items()}
    for cells in results(pattern(row["rule"], start), int(row["generations"])):
        width, height = np.ptp(list(cells), axis=0) + 1
        assert (len(cells), width, height) == (int(row["population"]), int(row["width"]), int(row["height"]))


def random_rule(draw, letter, reach, states):
    """A spelling, and the naive simulator's arguments. Births are from low counts, so that soups stay alive."""
    extra = {}
    if letter == "W":
        weights = {(x, y): draw.randrange(-9, 60) for y in range(-reach, reach + 1) for x in range(-reach, reach + 1)}
        extra["state_weights"] = [0, *(draw.randrange(1, 16) for _ in range(states - 1))]
        shape = "W" + "".join(f"{128 - w if w < 0 else w:02x}" for w in weights.values())
        shape += "," + "".join(f"{weight:x}" for weight in extra["state_weights"])
    else:
        weights, shape = naive.range_weights(letter, reach), letter
    most = sum(weight for weight in weights.values() if weight > 0) * max(extra.get("state_weights", [1]))
    runs = [sorted(draw.sample(range(1, min(most, 40 * max(weights.values()) * 8) + 1), 4)) for _ in "SB"]
    runs[1][0] = 1
    survival, birth = ({*range(a, b + 1), *range(c, d + 1)} for a, b, c, d in runs)
    lists = [f"{a}-{b},{c}-{d}" for a, b, c, d in runs]
    name = f"R{reach},C{states},S{lists[0]},B{lists[1]},N{shape}"
    return name, dict(weights=weights, birth=birth, survival=survival, states=states, flips=letter == "L", **extra)


@pytest.mark.parametrize("letter", "MNC2BD+X*#GHA3LW")
def test_every_neighbourhood_matches_the_naive_simulator(letter):
    draw = random.Random(letter)
    name, arguments = random_rule(draw, letter, draw.choice([2, 3, 4]), draw.choice([2, 2, 5]))
    cells = naive.soup(1, arguments["states"], 9, 7, draw.randrange(-40, 40), draw.randrange(-40, 40))
    expected = naive.run_sums(cells, 4, **arguments)
    assert expected and all(found == expected for found in results(pattern(name, cells), 1, 3)), name


@pytest.mark.parametrize("grid", [("T", 37, 10), ("T", 8, 9), ("P", 33, 12), ("T", 131, 8)], ids=str)
@pytest.mark.parametrize(("letter", "states"), [("M", 2), ("L", 2), ("3", 4)])
def test_planes_and_tori_match_the_naive_simulator(letter, states, grid):
    birth, survival = {1, 2, 5, 8, 9, 12, 15, 17}, {2, 3, 4, 7, 10, 13, 18}
    if letter == "3":
        birth, survival = {1, 2, 5}, {2, 3}
    name = f"R2,C{states},S{','.join(map(str, survival))},B{','.join(map(str, birth))},N{letter}"
    kind, width, height = grid
    cells = naive.soup(1, states, width, height, -(width // 2), -(height // 2))
    expected = naive.run_sums(
        cells, 7, naive.range_weights(letter, 2), birth, survival, states, flips=letter == "L", grid=grid
    )
    assert expected and all(found == expected for found in results(pattern(f"{name}:{kind}{width},{height}", cells), 7))


def test_triangles_on_a_grid_are_counted_from_its_corner():
    """The population is bgolly 5.1's."""
    start = quadrat.load(DATA / "faults" / "triangles-on-a-torus.rle")
    assert [len(cells) for cells in results(start, 3)] == [319, 319]
    assert start.advanced(3).population == populations(start, 3)[3] == 319


def test_parts_on_such_a_grid_are_found_and_replaced_in_their_own_phases():
    part = quadrat.load(DATA / "faults" / "triangles-on-a-torus.rle").cropped(0, 0, 4, 4)
    later = part.advanced(2)
    field = pattern(part.rule.name, cells_of(later.shifted(20, 2)))
    assert [(match.phase, match.pattern) for match in field.find(part, phases=3)] == [(2, field)]
    new = part.cropped(0, 0, 3, 4)
    assert field.replaced(part, new, phases=3) == new.advanced(2).shifted(20, 2)


@pytest.mark.parametrize("name", ["R2,C2,S3-8,B0-5", "R2,C2,S3-8,20-24,B0-5,9"])
def test_b0_follows_the_generations_parity(name):
    survival = {*range(3, 9), *(range(20, 25) if "20" in name else ())}
    birth, cells = {*range(6), *([9] if "20" in name else [])}, naive.soup(2, 2, 8, 8)
    first, last = (naive.run_sums(cells, count, naive.range_weights("M", 2), birth, survival) for count in (1, 7))
    assert all(found == last for found in results(pattern(name, first, 1), 1, 5))


def convolved(array, weights, birth, survival, generations):
    """Two states on a torus, by Fourier transform, for ranges where the naive simulator is too slow."""
    kernel = np.zeros(array.shape)
    for (dx, dy), weight in weights.items():
        kernel[-dy, -dx] += weight
    for _ in range(generations):
        sums = np.fft.irfft2(np.fft.rfft2(array) * np.fft.rfft2(kernel), array.shape).round()
        first, last = (np.where(array, *ends) for ends in zip(survival, birth, strict=True))
        array = (first <= sums) & (sums <= last)
    return array


@pytest.mark.parametrize(
    ("letter", "reach"), [("M", 8), ("M", 16), ("M", 130), ("C", 40), ("G", 20), ("*", 70), ("B", 17)]
)
def test_wide_lanes_long_lists_and_threads_match_a_convolution(letter, reach, tuned):
    tuned(cells_for_a_thread=1, contention=Contention(tolerated=1000))
    weights = naive.range_weights(letter, reach)
    half = sum(weights.values()) // 2
    birth, survival = (half + 1, half + half // 2), (half, 2 * half - half // 9)
    array = np.random.default_rng(reach).random((301, 2100 if reach > 100 else 530)) < 0.5
    height, width = array.shape
    name = f"R{reach},C2,S{survival[0]}-{survival[1]},B{birth[0]}-{birth[1]},N{letter}:T{width},{height}"
    start = quadrat.Pattern.from_numpy(array, name, x=-(width // 2), y=-(height // 2))
    expected = convolved(array, weights, birth, survival, 3)
    assert 0 < expected.sum() < expected.size
    assert start.advanced(3, threads=3) == quadrat.Pattern.from_numpy(expected, name, x=-(width // 2), y=-(height // 2))


@pytest.mark.parametrize(
    ("letter", "terms"), [("M", 5), ("N", 9), ("G", 9), ("B", 16), ("H", 12), ("+", 12), ("X", 12)]
)
def test_straight_edged_neighbourhoods_take_few_terms_at_any_range(letter, terms):
    sums = automaton_of(rule(f"R50,C2,S2,B3,N{letter}")).sums
    assert np.count_nonzero(differences.plan([sums.weights]).terms) <= terms


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "generations"),
    [("Jitterbug", 3000), ("SoldierBugs", 1500), ("BugReactions", 1000), ("R100-NN-bug", 150), ("R500-alien-bug", 3)],
)
def test_gollys_patterns_run_as_in_bgolly(file, generations, golly, tmp_path):
    start = quadrat.load(golly / "Patterns" / "Larger-than-Life" / f"{file}.rle")
    quadrat.save(start, tmp_path / "start.rle")
    expected, _ = bgolly(tmp_path / "start.rle", generations, "Larger than Life")
    assert normalised(cells_of(start.advanced(generations))) == expected


@pytest.mark.slow
def test_a_soup_that_changes_stepper_runs_as_in_bgolly(golly, tmp_path, tuned):
    tuned(
        effort=2000,
        least_leaves=10,
        least_seconds=0,
        leg_seconds=0,
        review_seconds=0,
        clock=lambda: 0,
        slack=1e9,
        cells_for_a_thread=1,
    )
    start = quadrat.Pattern.from_numpy(np.random.default_rng(3).integers(0, 2, (200, 200)), BOSCO)
    quadrat.save(start, tmp_path / "soup.rle")
    later, generations = explained(start, 701)
    assert normalised(cells_of(later)) == bgolly(tmp_path / "soup.rle", 701, "Larger than Life")[0]
    assert generations["byte board"]


@pytest.mark.parametrize("memory", ["3M", "5M", "8M"])
def test_a_board_that_outgrows_the_memory_hands_back_to_hashlife(memory, tuned):
    """The rule spreads at the speed of light, so the board runs out of room in its trial or soon after."""
    tuned(
        effort=100,
        chaos=0,
        least_leaves=0,
        least_seconds=0,
        least_generations=16,
        slack=1e9,
        review_seconds=0,
        leg_seconds=0,
        clock=lambda: 0,
    )
    start = pattern("R12,C2,S1-624,B1-624", {(0, 0): 1, (1, 0): 1})
    assert start.advanced(150, memory=memory).bbox == (-1800, -1800, 3602, 3601)


def test_hashlife_and_the_board_take_a_bug_any_distance(golly):
    """Its period and displacement are found on the byte board, which the test above compares with bgolly."""
    bug = quadrat.load(golly / "Patterns" / "Larger-than-Life" / "Jitterbug.rle")
    board, shape = ByteBoard(tree_of(bug).universe), normalised(cells_of(bug))
    board.load(tree_of(bug))
    for period in range(1, 1000):  # noqa: B007
        board.run(1)
        cells = {(x, y): state for x, y, state in board.take().tolist()}
        if normalised(cells) == shape:
            break
    dx, dy = (after - before for after, before in zip(min(cells), min(cells_of(bug)), strict=True))
    board.run(period * 10**30)
    assert with_tree(bug, board.tree(), 0) == bug.shifted(dx * (10**30 + 1), dy * (10**30 + 1))
    assert (dx or dy) and bug.advanced(period * 10**30) == bug.shifted(dx * 10**30, dy * 10**30)


def test_a_large_range_is_followed_cell_by_cell_and_to_any_count():
    """Each cell lives for one generation, and gives birth to the four that are 20 away."""
    weights = {(0, 20): 1, (20, 0): 1, (-20, 0): 1, (0, -20): 1}
    square = [(x, y) for y in range(-20, 21) for x in range(-20, 21) if (x, y) != (0, 0)]
    name = f"R20,C2,S,B1,N@{int(''.join(str(weights.get(place, 0)) for place in square), 2):0420x}"
    frames = [{(3, 4): 1, (9, -2): 1}]
    for _ in range(3):
        frames.append(naive.run_sums(frames[-1], 1, weights, {1}, set()))
    start = pattern(name, frames[0])
    assert populations(start, 3) == list(map(len, frames))
    assert cells_of(envelope(start, 3)) == {cell: 1 for frame in frames for cell in frame}
    board = ByteBoard(tree_of(start).universe)
    board.put(np.array(triples(frames[0])))
    board.run(3)
    assert sorted(map(tuple, board.take().tolist())) == sorted(triples(frames[3]))
    block = pattern("R20,C2,S3,B", {(0, 0): 1, (1, 0): 1, (0, 1): 1, (1, 1): 1})
    assert block.advanced(10**100) == block


def test_a_box_too_large_for_a_large_range_is_a_clear_error():
    cells = {(0, 0): 1, (10**9, 10**9): 1}
    with pytest.raises(quadrat.QuadratError, match="range 20, a box of"):
        pattern("R20,C2,S0,B", cells).advanced(1)
    assert cells_of(pattern("R5,C2,S0,B", cells).advanced(1)) == cells
    assert pattern("R5,C2,S0,B:T30000,30000", {(0, 0): 1}).advanced(9, memory="50M").population == 1
