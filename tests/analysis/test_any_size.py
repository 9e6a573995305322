"""Periods and growth from the quadtree, claims and hints, and the proof that a gun or puffer goes on."""

import itertools
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import naive
import pytest
from families import pattern, rule
from oracles import answer, command, refusal

import quadrat
from quadrat import identify, load
from quadrat.analysis import engines, growth, periods
from quadrat.analysis.growth_proof import goes_on_for_ever
from quadrat.analysis.inquiry import periods_mentioned
from quadrat.analysis.observer import Observer

SWITCH_ENGINE = "6bo$4bob2o$4bobo$4bo$2bo$obo!"


@pytest.fixture
def no_hurry(monkeypatch):
    """The looks at distant generations have no time limit, however slow the machine is."""
    monkeypatch.setattr(growth, "_DEGREE_SECONDS", None)
    monkeypatch.setattr(growth, "_PERIOD_SECONDS", None)


def tiled(part, doublings, pitch=64):
    for doubling in range(doublings):
        part |= part.shifted(*((0, pitch << doubling // 2) if doubling % 2 else (pitch << doubling // 2, 0)))
    return part


def ring(length):
    """An electron on a WireWorld ring that takes `length` generations."""
    across = length // 2 - 1
    wire = [(x, y, 3) for x in range(1, across + 1) for y in (0, 2)] + [(0, 1, 3), (across + 1, 1, 3)]
    return quadrat.Pattern.from_cells([*wire, (2, 0, 2), (3, 0, 1)], "WireWorld")


@pytest.mark.parametrize("name", ["B3/S23", "345/2/4", "23/3/256", "ETPCA-0347"])
def test_a_fingerprint_is_its_sum_over_the_cells(name):
    for seed in range(4):
        cells = naive.soup(seed, rule(name).states, 70, 41)
        left, top = (min(place[axis] for place in cells) for axis in (0, 1))
        terms = (
            pow(periods._A, x - left, 2**64) * pow(periods._B, y - top, 2**64) * periods._PLANE**plane
            for (x, y), state in cells.items()
            for plane in range(8)
            if state >> plane & 1
        )
        far = {(x + 10**seed, y - 7**seed): state for (x, y), state in cells.items()}
        assert periods.fingerprint(pattern(name, far)) == sum(terms) % 2**64


def test_a_fleet_of_too_many_cells_to_list():
    fleet = tiled(load("lwss") | load("xq4_27dee6").shifted(20, 20), 40).shifted(10**30, 5)
    found = identify(fleet, time_limit=None)
    assert (found.kind, found.period, found.speed, found.population) == ("spaceship", 4, "c/2 orthogonal", None)


@pytest.mark.slow
def test_a_large_oscillator_whose_box_never_changes():
    found = identify(tiled(ring(14) | ring(22).shifted(0, 8), 30), time_limit=None)
    assert (found.kind, found.period, found.displacement) == ("oscillator", 154, (0, 0))


@pytest.mark.slow
def test_a_large_entry_with_no_apgcode_is_found_again(catalog):
    field = tiled(ring(202), 6, pitch=128)
    assert field.population > 10_000 and not identify(field, catalog=catalog).known
    entry = catalog.add(field)
    assert entry.apgcode is None and identify(field.advanced(7).rotated(), catalog=catalog).id == entry.id


def test_a_pattern_too_wide_to_list():
    found = identify(load("pulsar") | load("blinker").shifted(10**20, 0), time_limit=None)
    assert (found.kind, found.period, found.population) == ("oscillator", 6, 51)


@pytest.mark.slow
def test_a_claim_is_checked_even_beyond_the_last_generation():
    loop = ring(3002)
    assert identify(loop, max_generation=100).kind == "unknown"
    assert identify(loop, max_generation=100, period=3002).period == 3002
    found = identify(loop, max_generation=100, period=6 * 3002)
    assert (found.period, found.note) == (3002, "18,012 is a multiple of its period")
    found = identify(loop, max_generation=100, period=3001)
    assert (found.kind, found.period, found.note) == ("unknown", None, "3,001 is not its period")
    found = identify(load("glider"), period=5)
    assert (found.period, found.note) == (4, "5 is not its period")
    assert identify(load("gosper-gun"), period=30).note is None


@pytest.mark.slow
def test_hints_are_checked_too():
    loop = ring(3002)
    assert identify(loop.described(comments="Not p3001 but period 3,002"), max_generation=100).period == 3002
    assert identify(loop, source="loop-p3002.rle", max_generation=100).period == 3002
    assert identify(loop.described(name="p3004"), max_generation=100).kind == "unknown"


def test_numbers_that_look_like_periods():
    texts = ["loopship-2000260c40007022.mc", "Dave, 2018: step3 of a c/20 ship", "moves every 2621440 generations"]
    assert periods_mentioned([*texts, "Period: 1,024; P0", "p" + "9" * 5000]) == [40007022, 20, 2621440, 1024]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "period", "displacement"),
    [("half-baked-knightship", 2_621_440, (-3, -6)), ("waterbear", 158, (10, -46))],
)
def test_large_ships(shared, name, period, displacement):
    found = identify(load(shared / f"public/large/{name}.mc.gz"), time_limit=None)
    assert (found.kind, found.period, found.displacement) == ("spaceship", period, displacement)


def test_what_was_ruled_out_is_told_and_is_the_answer_when_time_is_up(monkeypatch):
    told, now = [], [time.monotonic()]

    def watch(share, status):
        told.append(status)
        now[0] += 100 * (status == "it has no period up to 1,024")

    loop = ring(3002)
    monkeypatch.setattr("quadrat.analysis.work.time", type("Clock", (), {"monotonic": lambda: now[0]}))
    found = identify(loop, watch=watch)
    assert (found.kind, found.limit) == ("unknown", "the time limit of 50 s was reached; it has no period up to 1,024")
    assert "it has no period up to 128" in told


def test_a_search_in_one_thread_does_not_hold_up_another():
    kinds = []

    def watch(share, status):
        if not kinds:
            kinds.append(pool.submit(identify, load("glider")).result(timeout=600).kind)

    with ThreadPoolExecutor(1) as pool:
        assert identify(load("r-pentomino"), watch=watch, time_limit=None).lifespan == 1103
    assert kinds == ["spaceship"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "period"), [("breeder.lif", 960), ("rake-breeder.rle", 60)])
def test_breeders(golly, no_hurry, name, period):
    start = load(golly / "Patterns/Life/Breeders" / name)
    found = identify(start, time_limit=None)
    assert (found.kind, found.growth) == ("growing", quadrat.Growth(degree=2, period=period, proved=False))
    for lag, holds in ((period, True), (period // 2, False), (period // 3, False), (period // 5, False)):
        samples = ([start.advanced(10**5 + phase + lag * lap).population for lap in range(4)] for phase in range(3))
        assert all(d - 3 * c + 3 * b - a == 0 for a, b, c, d in samples) == holds


def test_what_only_grows_for_a_while_or_in_fits_has_no_degree(no_hurry):
    gun = load("gosper-gun")
    assert growth.distant_degree(gun) == 1
    assert growth.distant_degree(gun | load("eater").shifted(10**7 + 14, 10**7)) is None
    assert growth.distant_degree(load("o!", rule="B1357/S1357")) is None


@pytest.mark.parametrize("text", ["gosper-gun", SWITCH_ENGINE])
def test_guns_and_puffers_are_proved(text):
    assert identify(load(text)).growth.proved


@pytest.mark.slow
def test_the_proof_fails_where_the_output_will_hit_something():
    gun, observer, verdicts = load("gosper-gun").advanced(120), Observer(rule("Life")), set()
    steady = engines.find_engine(gun, observer, 30)
    for lane, distance in itertools.product((-300, -2, 0, 3, 300), (500, 10**5)):
        whole = steady.pattern | load("block").shifted(distance + 14 + lane, distance)
        proved = goes_on_for_ever(engines.SteadyState(whole, 30, (0, 0), steady.output, steady.streams), observer)
        unharmed = whole.advanced(30 * 2**20).population == whole.population + 5 * 2**20
        assert unharmed or not proved
        verdicts.add((proved, unharmed))
    assert {(True, True), (False, False)} <= verdicts


def test_a_puffer_whose_output_touches_and_has_a_long_period(tmp_path):
    """State 1 moves east, and leaves a row of cells that each count from 2 to 41 and round again."""
    counting = "".join(f"{state},a,b,c,d,{2 + (state - 1) % 40}\n" for state in range(1, 42))
    names = "".join(f"var {name}={{{','.join(map(str, range(42)))}}}\n" for name in "abcd")
    table = f"n_states:42\nneighborhood:vonNeumann\nsymmetries:none\n{names}0,a,b,c,1,1\n{counting}"
    (tmp_path / "Counters.rule").write_text(f"@RULE Counters\n@TABLE\n{table}")
    found = identify(load("A!", rule=tmp_path / "Counters.rule"), time_limit=None)
    assert (found.kind, found.period, found.displacement, found.growth.proved) == ("puffer", 1, (1, 0), True)
    assert [(code.partition("_")[0], count) for code, count in found.output.items()] == [("xp40", 1)]


def test_a_stretched_wick_is_no_puffer(shared):
    with zipfile.ZipFile(shared / "public/lifewiki-2024.zip") as archive:
        found = identify(load(archive.read("c5diagonaltubstretcher.rle").decode()))
    assert (found.kind, found.growth.degree, found.growth.proved) == ("growing", 1, False)


@pytest.mark.slow
def test_the_command():
    assert answer("identify", "gosper-gun")["growth"] == {"degree": 1, "period": 30, "proved": True}
    assert "linear, with period 30; proved" in command("identify", "gosper-gun").stdout
    assert answer("identify", "glider", "--period", "8", "--time-limit", "1h")["note"].startswith("8 is a multiple")
    assert "period must be from 1" in refusal("identify", "glider", "--period", "0")
