"""The strips, and taking ships off them, against naive runs and against the patch."""

import ctypes
import math
import random
from collections import Counter

import llvmlite.binding as llvm
import naive
import naive_census
import numpy as np
import pytest
from families import FAMILIES, rule
from oracles import cells_of

from quadrat import load
from quadrat.catalog import entries
from quadrat.jit import cache
from quadrat.jit.structures import fill
from quadrat.rules.circuit import plane_count
from quadrat.rules.rule import automaton_of
from quadrat.search.census import soups
from quadrat.search.census.counter import AshCounter, Tally
from quadrat.search.field import strip_kernel
from quadrat.search.field.native import structs


@pytest.mark.parametrize(
    ("name", "bits", "height"),
    [
        *(("B3/S23", 128, 24), ("B3/S23", 128, 40), ("B3/S23", 256, 56), ("Immigration", 256, 40)),
        *(("QuadLife", None, height) for height in structs.WINDOW_HEIGHTS),
        ("OctLife", None, 24),
    ],
)
def test_a_window_is_stepped_naively_with_any_vectors(name, bits, height):
    automaton, bits = automaton_of(rule(name)), bits or cache.vector_bits()
    code = str(strip_kernel.build(automaton, bits, height))
    library = cache.load("kernel", [code], lambda: (llvm.parse_assembly(code), {}))
    step = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5, *[ctypes.c_int64] * 3)(library.address("step"))
    planes, draw = plane_count(automaton.states), random.Random(0)
    corners = [(-4, -4), (14, height - 10), (-4, height - 10), (7, 4), (18, -4), (5, height // 2 - 7)]
    for seed, (left, top) in enumerate(corners):
        # One colour, two and more each have their own path through the kernel.
        states = draw.sample(range(1, automaton.states), min(1 + seed // 2, automaton.states - 1))
        before = {place: draw.choice(states) for place in naive.soup(seed, 2, 14, 14, left, top)}
        after = naive.run(FAMILIES[name], before, 4)
        field, note = np.zeros((3, 2 * planes + 1, structs.COLUMN), np.int32), np.zeros(1, np.int64)
        for (x, y), state in before.items():
            field[1 + x // 24, :planes, 20 + y] |= [(state >> plane & 1) << x % 24 + 4 for plane in range(planes)]
        first, out, seen = field[1, 0, 20:].ctypes.data, field[1, planes, 20:].ctypes.data, np.zeros(1, np.int32)
        step(first, first, note.ctypes.data, seen.ctypes.data, out, 4, 0, 0)
        changes = 0
        for x, y in np.ndindex(24, height):
            bits_there = field[1, planes : 2 * planes, 20 + y] >> x + 4 & 1
            assert bits_there @ 2 ** np.arange(planes) == after.get((x, y), 0)
            if before.get((x, y)) != after.get((x, y)):
                changes |= (1 | (x < 4) << 16 | (x >= 20) << 32) << y // 4
        assert note[0] == changes
        if automaton.uncoloured:
            assert seen[0] == (states[0] if len(states) == 1 else structs.MIXED)


def run(name, places, states, patch_only=False):
    """The objects, what became of each soup that left none, and how many soups were run on the patch."""
    counter, tally = AshCounter.of_thread(entries.stored_rule(rule(name))), Tally()
    fill(counter.soups, patch_only=patch_only, on_patch=0, max_generation=20_000, max_period=0, min_lifespan=10**6)
    counter.space.max_population = 2000
    fates = counter.run(places, states, 0, math.inf, tally)
    counter.collect(tally)
    counter.soups.patch_only = False
    return tally.counts, np.minimum(fates, 0).tolist(), counter.soups.on_patch


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "symmetry", "count"),
    [
        *(("B3/S23", symmetry, 300) for symmetry in ("C1", "D2_+1", "C4_4")),
        *((name, "C1", 200) for name in ("QuadLife", "B3/S2-i34q", "B2/S34H", "ETPCA-0347")),
        *(("QuadLife", "iC1", 100), ("Immigration", "C1", 100), ("OctLife", "C1", 100)),
        ("B013/S02", "C1", 20),
    ],
)
def test_the_shortcut_decides_most_soups_as_the_patch_does(name, symmetry, count):
    made = soups.make([f"shortcut{number}" for number in range(count)], rule(name), symmetry)
    (*quick, undecided), (*slow, all_of_them) = run(name, *made), run(name, *made, patch_only=True)
    assert quick == slow and undecided < count / 4 and all_of_them == count


@pytest.mark.slow
@pytest.mark.parametrize("seed", ["x109", "x186", "x580"])
def test_a_ship_that_drops_sparks_far_behind_is_ash(seed):
    """These Star Wars soups leave only ships, which a proof misses in the generations that steps of four reach."""
    made = soups.make([seed], rule("345/2/4"), "C1")
    (counts, fates, _), (slow_counts, slow_fates, _) = run("345/2/4", *made), run("345/2/4", *made, patch_only=True)
    assert counts == slow_counts and fates == slow_fates == [0]
    assert all(code.startswith("xq") for code in counts) and any(code.startswith("xq4") for code in counts)


def placed(name, x, y, turn=0):
    return load(name).rotated(turn).shifted(x, y)


def compiled_census(pattern):
    places = np.array(list(cells_of(pattern)), np.int32)
    counts, fates, on_patch = run("B3/S23", places, np.ones((1, len(places)), np.uint8))
    assert fates == [0]
    return counts, on_patch


@pytest.mark.slow
@pytest.mark.parametrize("other", [("block", 70, 70), ("blinker", 70, 70), ("glider", 140, 140, 180)])
def test_a_ship_that_was_taken_off_comes_back_to_hit_or_to_miss(other):
    namer, outcomes = naive_census.Namer(naive.LIFE, naive_census.square_images), set()
    for lane in (-16, -6, -3, 0, 7):
        start = load("glider").shifted(lane, 0) | placed(*other)
        counts, on_patch = compiled_census(start)
        found = Counter()
        for code, count in counts.items():
            found[namer.name(cells_of(load(code)))] += count
        assert found == namer.census(naive.run(naive.LIFE, cells_of(start), 600)) and not on_patch
        outcomes.add(counts["xq4_153"] == 1 + (other[0] == "glider"))
    assert outcomes == {True, False}


def test_ships_that_meet_beyond_the_strips_are_left_to_the_patch():
    """The ship catches the glider near (3,400, 2,200)."""
    ships = [load("lwss").rotated(turn) for turn in range(0, 360, 90)]
    east = max(ships, key=lambda ship: ship.advanced(40).bbox[0])
    left, top, _, _ = east.bbox
    counts, on_patch = compiled_census(load("glider").shifted(1200, 0) | east.shifted(-1000 - left, 2200 - top))
    assert on_patch and counts != {"xq4_153": 1, "xq4_6frc": 1}
