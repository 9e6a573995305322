"""`analysis.ash` and `search.field.native.settling` each prove that a pattern has settled. They must agree."""

import itertools
import math

import naive
import numpy as np
import pytest
from families import pattern, rule

from quadrat import load
from quadrat.analysis import ash
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.jit.structures import fill
from quadrat.search.census.counter import AshCounter, Tally

pytestmark = pytest.mark.slow


def compiled_verdict(counter, cells, max_generation):
    """The generation by which the compiled proof has it settled, and the objects then; or None."""
    places, states, tally = cells[:, :2].astype(np.int32), cells[None, :, 2].astype(np.uint8), Tally()
    fill(counter.soups, max_generation=max_generation, max_period=0, min_lifespan=0)
    counter.space.max_population = 5000
    (fate,) = counter.run(places, states, 0, math.inf, tally)
    counter.collect(tally)
    return (fate, dict(tally.counts)) if fate >= 0 else None


@pytest.mark.parametrize("name", ["B3/S23", "B3/S2-i34q", "B2/S34H", "B013/S02", "ETPCA-0157"])
def test_both_find_the_same_ash_in_soups(name):
    counter, proved = AshCounter.of_thread(entries.stored_rule(rule(name))), 0
    side = 2 if "ETPCA" in name or "B0" in name else 7
    for seed in range(25):
        cells = arrays.of_pattern(pattern(name, naive.soup(seed, rule(name).states, side, side)))
        if len(cells) and (verdict := compiled_verdict(counter, cells, 600)):
            generation, census = verdict
            found = Analysis(cells, counter.observer, 8192).identity
            assert (found.lifespan or 0) <= generation + 1024
            assert census == (found.census if found.lifespan is not None else found.parts or {found.apgcode: 1})
            proved += 1
    assert proved >= 3


@pytest.mark.parametrize("target", ["block", "blinker", "glider", "lwss"])
def test_both_see_the_same_ships_coming(target):
    """With no time to run, each proof must say from the lanes alone whether the glider will come near."""
    counter, verdicts = AshCounter.of_thread(entries.stored_rule(rule("Life"))), set()
    for lane in range(-20, 21):
        other = load(target).rotated(180).shifted(300 + lane, 300)
        both = load("glider") | (other.shifted(300, -150) if target == "lwss" else other)
        cells = arrays.of_pattern(both)
        python = ash.settled(cells, 0, counter.observer, 12) is not None
        compiled = compiled_verdict(counter, cells, 0) is not None
        apart = both.advanced(4096) == load("glider").advanced(4096) | (both - load("glider")).advanced(4096)
        # A proof may be too careful about a near miss, but never wrong about a hit.
        assert apart or not (python or compiled)
        verdicts.add((python, compiled))
        # The compiled proof's box around a ship is a little the wider.
        assert python == compiled or (python and 4 < abs(lane) < 16)
    assert (True, True) in verdicts and (target == "lwss" or (False, False) in verdicts)


@pytest.mark.parametrize("seed", range(20))
def test_every_meeting_of_two_clusters_is_within_an_encounter(seed):
    """The fleets are of every size, so that each kind of cluster is sometimes the one that is left out of the loop."""
    draw, observer = np.random.default_rng(seed), Observer(rule("Life"))
    clusters = []
    for name in draw.choice(["block", "blinker", "glider", "glider", "lwss"], 12):
        placed = (
            load(str(name)).rotated(90 * int(draw.integers(seed % 4 + 1))).shifted(*draw.integers(60, size=2).tolist())
        )
        clusters.append(observer.cycle(arrays.of_pattern(placed), 4))
    windows = list(ash.encounters(clusters, 2))
    for a, b in itertools.combinations(clusters, 2):
        own = list(ash.encounters([a, b], 2))
        assert set(own) <= set(windows)
        if (a.dx * b.period, a.dy * b.period) == (b.dx * a.period, b.dy * a.period):
            assert not own
            continue
        for generation in range(-60, 60):
            if np.abs(a.at(generation)[:, None, :2] - b.at(generation)[:, :2]).max(axis=2).min() <= 2:
                assert any(first <= generation <= last for first, last in own)
