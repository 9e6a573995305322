import math
import os
import signal
import time
from collections import Counter

import naive
import naive_census
import pytest
from catalogs import empty_catalog
from census import SHARES
from families import FAMILIES, rule
from oracles import answer, bgolly, cells_of, command, decode_rle, normalised, refusal, started

import quadrat
from quadrat import load
from quadrat.analysis.analyse import analyse
from quadrat.catalog import entries
from quadrat.search.census.counter import AshCounter
from quadrat.search.census.job import plan
from quadrat.search.census.worker import GROWING, UNSETTLED

K_TEST0 = (
    "b4o5bobo$2ob2ob4ob3o$o2bob3ob5o$o2b3obobob2ob2o$2b2o10b2o$5ob2obob3obo$o3bobo2b4ob2o$obobobob4o2b2o$2bob2obo5b2o$"
    "2ob3obo2b2obo$2o2b2o2b2obo2bo$b3o3b2obo2bo$obo4bo3bo2b2o$o5b2o2b2o2b2o$2bobo4bo2b4o$2b4ob2ob2o2bo!"
)


def tally(name, start, stop, symmetry="C1", max_generation=50_000):
    reached, found = plan(rule(name), symmetry, "k_test", max_generation, 10**6)(start, stop, math.inf)
    assert reached == stop
    return found


def soup(name, number, symmetry="C1"):
    return load(f"soup:k_test{number}/{symmetry}", rule=rule(name))


@pytest.mark.slow
def test_apgsearchs_soups():
    assert cells_of(load("soup:k_test0")) == decode_rle(K_TEST0)
    populations = {"D2_+1": 256, "D2_+2": 262, "D2_x": 136, "C2_1": 262, "C2_4": 262, "C2_2": 262, "C4_1": 504}
    populations |= {"C4_4": 524, "D4_+1": 492, "D4_+4": 524, "D4_+2": 512, "D4_x1": 504, "D4_x4": 524, "D8_1": 520}
    for symmetry, population in (populations | {"D8_4": 544, "8x32": 131}).items():
        assert soup("Life", 0, symmetry).population == population
        group = quadrat.identify(soup("QuadLife", 0, symmetry), max_generation=1).symmetry
        assert group == symmetry.rstrip("124").rstrip("_").replace("8x3", "C1")
    assert {state for _, _, state in soup("OctLife", 0).cells()} == set(range(1, 9))
    assert answer("census", "--soups", 1, "--seed", "k_test")["census"] == {"xp2_7": 7, "xs4_33": 1, "xs6_696": 1}


@pytest.mark.parametrize(("seed", "half_turn"), [("k_abc5", (0, -1)), ("l_abc5", (-1, 0))])
def test_the_two_ways_that_lifelib_lays_c2_2(seed, half_turn):
    """Its soup/hashsoup.h transposes the digest for this symmetry unless the seed begins l_."""
    half = set(cells_of(quadrat.soup(seed)))
    expected = quadrat.Pattern.from_cells(half | {(half_turn[0] - x, half_turn[1] - y) for x, y in half})
    found = normalised(cells_of(load(f"soup:{seed}/C2_2")))
    assert found in (normalised(cells_of(image)) for image in (expected, expected.flipped("diagonal")))


@pytest.mark.slow
def test_life_has_catagolues_shares():
    """benchmarks/census.py does this for 200,000. Objects come in clumps, so the error is taken from batches."""
    batches = [tally("Life", 500 * n, 500 * n + 500).counts for n in range(30)]
    total = sum(batch.total() for batch in batches)
    assert 21.2 < total / 15_000 < 22.3
    for code, share in SHARES.items():
        excesses = [batch[code] - share * batch.total() for batch in batches]
        assert abs(sum(excesses)) < 4 * math.sqrt(sum(excess**2 for excess in excesses)), code
        assert sum(batch[code] for batch in batches) / total == pytest.approx(share, rel=0.3)


def renamed(counts, name, namer):
    names = Counter()
    for code, count in counts.items():
        names[namer.name(cells_of(load(code, rule=name)))] += count
    return names


@pytest.mark.slow
def test_quadlife_equals_a_naive_census_and_lifes_without_its_colours():
    counts, namer = (
        tally("QuadLife", 0, 200).counts,
        naive_census.Namer(FAMILIES["QuadLife"], naive_census.square_images),
    )
    ash = naive_census.quadlife_ash([cells_of(soup("QuadLife", number)) for number in range(200)])
    assert renamed(counts, "QuadLife", namer) == sum(map(namer.census, ash), Counter())
    shapes = Counter()
    for code, count in counts.items():
        shapes[quadrat.identify(load(code, rule="QuadLife")).shape] += count
    assert shapes == tally("Life", 0, 200).counts and len(shapes) < len(counts)


@pytest.mark.slow
def test_etpca_equals_a_naive_census():
    """Nearly all its soups explode, so those that don't are picked from many more."""
    name, namer = "ETPCA-0347", naive_census.Namer(naive.etpca("0347"), naive_census.triangle_images)
    quiet = {number for code, samples in tally(name, 0, 3000).samples.items() if code != GROWING for number in samples}
    numbers = sorted({*range(200), *quiet})
    starts = [cells_of(soup(name, number)) for number in numbers]
    assert len(quiet) > 8 and {sum(map(int.bit_count, cells.values())) for cells in starts} == set(range(3, 10))
    for number, cells, population in zip(numbers, starts, naive_census.etpca_populations(starts, 120), strict=True):
        counts = tally(name, number, number + 1).counts
        if population > 25:
            assert counts == {GROWING: 1}
        else:
            assert renamed(counts, name, namer) == namer.census(naive.run(namer.transition, cells, 120), touching=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "symmetry"),
    [
        *((name, "C1") for name in ("B3/S2-i34q", "B2/S34H", "WireWorld", "OctLife", "B013/S02", "B0123478/S01234678")),
        *((name, "C1") for name in ("23/3/8", "Colour_Polygon40", "Colour_B36S23_Edges-1x2-2x3-3x4", "B36/S125")),
        *(("Life", symmetry) for symmetry in ("D8_1", "D2_+2", "1x256")),
    ],
)
def test_the_compiled_census_agrees_with_identify(name, symmetry):
    """They share neither stepper nor proof."""
    settled = 0
    for number in range(8):
        counts = tally(name, number, number + 1, symmetry).counts
        if not counts.keys() & {GROWING, UNSETTLED}:
            found, expected = quadrat.identify(soup(name, number, symmetry)), Counter()
            for code, count in (found.parts or {found.apgcode: 1} if found.census is None else found.census).items():
                expected[_least(code, name)] += count
            assert counts == expected
            settled += 1
    assert settled


def _least(code, name):
    return entries.record_of(analyse(load(code, rule=rule(name)))).entry.apgcode


@pytest.mark.slow
def test_a_census_in_boscos_rule_counts_what_golly_leaves(golly, tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        result = catalog.census(12, rule="Bosco", seed="k_test", max_generation=2000, workers=1)
        assert catalog.check() == [] and result.census and not result.unsettled + result.growing
    expected = 0
    for number in range(12):
        quadrat.save(quadrat.soup(f"k_test{number}", rule="Bosco"), tmp_path / "soup.rle")
        expected += bool(bgolly(tmp_path / "soup.rle", 2000, "Larger than Life")[0])
    with empty_catalog(tmp_path / "a.db") as catalog:
        assert len({n for entry in catalog.query() for n in entry.occurrences[0].samples}) == expected


def test_a_full_table_of_shapes_changes_nothing():
    expected = tally("Life", 0, 300)
    counter = AshCounter.of_thread(plan(rule("Life"), "C1", "", 1, 1).rule)
    counter.forget()
    capacity, counter.space.shape_capacity = counter.space.shape_capacity, 150
    try:
        assert tally("Life", 0, 300) == expected
    finally:
        counter.space.shape_capacity = capacity


@pytest.mark.slow
def test_soups_that_grow_or_go_on_are_counted_as_such():
    assert tally("B34/S34", 0, 20).counts == {GROWING: 20}
    late = sum(quadrat.identify(soup("Life", number)).lifespan > 600 for number in range(20))
    assert 0 < late <= tally("Life", 0, 20, max_generation=600).counts[UNSETTLED] < 20


def test_a_ship_whose_spark_trails_far_behind_is_counted():
    """Such a spark is a cluster of its own, which isn't periodic. The ship is taken off the strips whole."""
    counts, late = tally("/2/3", 80, 81).counts, naive.run(FAMILIES["/2/3"], cells_of(soup("/2/3", 80)), 160)
    assert counts["xq4_2a1ga4086_05ga4086"] == 1 and counts.total() == 10
    assert len(late) == len(naive.run(FAMILIES["/2/3"], late, 40)) == soup("/2/3", 80).advanced(10**4).population


@pytest.mark.slow
def test_long_periods_are_counted_up_to_the_maximum():
    """In ETPCA 0157 this soup comes back after 1,098 generations."""
    start, transition = cells_of(soup("ETPCA-0157", 12)), naive.etpca("0157")
    assert naive.run(transition, start, 1098) == start

    def counts(*max_period):
        return plan(rule("ETPCA-0157"), "C1", "k_test", 600, 10**6, *max_period)(12, 13, math.inf)[1].counts

    assert any(code.startswith("xp1098_") for code in counts())
    assert counts(1098) == counts() and counts(1097) == counts(1000) == {UNSETTLED: 1}
    still = answer("census", "--soups", 1, "--seed", "k_test", "--max-period", 1)
    assert (still["census"], still["unsettled"]) == ({}, 1)


def stored(path):
    with quadrat.open_catalog(path) as catalog:
        entries = catalog.query(source="census", sort="apgcode")
        return [(e.apgcode, o) for e in entries for o in e.occurrences if o.source == "census"]


@pytest.mark.slow
def test_the_same_soups_are_never_counted_twice(tmp_path):
    words = "census", "--seed", "s", "--workers", 1, "--min-lifespan", 6000, "--soups"
    first, second, again, fewer = (answer(*words, count) for count in (100, 300, 300, 100))
    assert second["census"] == again["census"] == answer(*words, 300, "--catalog", tmp_path / "once.db")["census"]
    assert first["census"] == fewer["census"] and [r["counted_before"] for r in (first, second, again)] == [0, 100, 300]
    assert stored(tmp_path / "default.db") == stored(tmp_path / "once.db")
    assert "in common" in refusal("census", "--seed", "s2", "--soups", 1)
    with quadrat.open_catalog() as catalog:
        catalog.merge(tmp_path / "once.db")
        assert second["long_lived"] or first["long_lived"]
        for seed, lifespan in (first["long_lived"] | second["long_lived"]).items():
            assert catalog.find(load(f"soup:{seed}")).lifespan == lifespan >= 6000
    assert stored(tmp_path / "default.db") == stored(tmp_path / "once.db")
    for code, occurrence in stored(tmp_path / "once.db")[-3:]:
        assert code in quadrat.identify(load(f"soup:s{occurrence.samples[-1]}")).census
    assert "new still-life xs" in command("census", "--soups", 40, "--rule", "B36/S125", "--seed", "s").stderr


@pytest.mark.slow
def test_any_workers_a_lost_one_and_a_kill_give_the_same(tmp_path):
    from distributed import LocalCluster

    count, words = 9000, ("census", "--seed", "w", "--soups", 9000, "--catalog")
    expected = answer(*words, tmp_path / "one.db", "--workers", 1)["census"]
    assert answer(*words, tmp_path / "two.db", "--workers", 2)["census"] == expected

    with started(*words, killed := tmp_path / "killed.db", "--workers", 2) as process:
        while not stored(killed):
            time.sleep(0.02)
        process.kill()
    resumed = answer(*words, tmp_path / "killed.db")
    assert resumed["census"] == expected and 0 < resumed["counted_before"] < count

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(host="127.0.0.1", **options) as cluster, quadrat.open_catalog(tmp_path / "dask.db") as catalog:
        victims = [cluster.workers[0].pid]

        def lose_one(share):
            if share > 0.1 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        assert (
            catalog.census(count, seed="w", scheduler=cluster.scheduler_address, progress=lose_one).census == expected
        )
        search = "search", "oscillator", "--rows", 4, "--cols", 4, "--all", "--scheduler", cluster.scheduler_address
        assert answer(*search).items() >= {"unique": 7625, "found": 6}.items() and not victims
    assert all(stored(tmp_path / f"{name}.db") == stored(tmp_path / "one.db") for name in ("two", "killed", "dask"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--soups", 0], "from 1 to"),
        (["--soups", 1, "--symmetry", "C3"], "there are C1"),
        (["--soups", 1, "--symmetry", "C2_1", "--rule", "ETPCA-0347"], "only the symmetry C1"),
        (["--soups", 1, "--max-period", 0], "maximum period"),
        (["--soups", 1, "--seed", "a b"], "no space"),
        (["--soups", 1, "--rule", "B3/S23:T20,20"], "bounded grid"),
    ],
)
def test_bad_requests(words, message):
    assert message in refusal("census", *words)
