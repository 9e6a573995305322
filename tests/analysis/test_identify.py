import itertools
import math
import random

import naive
import pytest
from families import FAMILIES, pattern, rule
from oracles import answer, cells_of, command, normalised, picture, refusal, rows

import quadrat
from quadrat import identify, load

ETPCA_GLIDER = "x = 3, y = 2, rule = ETPCA-0347\nHpXX$..pH!"


@pytest.mark.slow
def test_every_apgcode_vector():
    for row in rows("apgcodes.csv"):
        assert identify(load(row["rle"], rule=row["rule"])).apgcode == row["apgcode"], row["name"]


@pytest.mark.slow
def test_every_lifespan():
    for row in rows("lifespans.csv"):
        start = pattern("Life", picture(row["rows"]))
        found = identify(start)
        reached = (found.lifespan, found.final_population) if found.lifespan else (0, start.population)
        assert reached == (int(row["lifespan"]), int(row["population_at_lifespan"])), row["rows"]
        assert (found.kind == "methuselah") == (int(row["cells"]) < 10 and int(row["lifespan"]) >= 50)


CODES = ["xp2_7", "xs4_33", "xs6_696", "xq4_153", "xs5_253", "xs7_2596", "xs6_356", "xs4_252", "xs8_6996"]
CODES += ["xp2_7e", "xs6_25a4", "xs8_69ic"]


@pytest.mark.parametrize(
    ("name", "lifespan", "population", "counts"),
    [
        ("R-pentomino", 1103, 116, [4, 8, 4, 6, 1, 1, 1]),
        ("Acorn", 5206, 633, [41, 34, 30, 13, 8, 5, 3, 0, 2, 0, 2, 1]),
        ("Rabbits", 17331, 1744, [136, 109, 65, 40, 18, 18, 7, 4, 3, 2]),
        ("Diehard", 130, 0, []),
    ],
)
def test_methuselahs(name, lifespan, population, counts):
    found = identify(load(name).rotated().shifted(10**30, -7))
    assert (found.kind, found.name, found.apgcode) == ("methuselah", name, None)
    assert (found.lifespan, found.final_population) == (lifespan, population)
    assert found.census == {code: count for code, count in zip(CODES, counts, strict=False) if count}
    assert found.escaping == ({"xq4_153": counts[3]} if counts else {})


@pytest.mark.parametrize(
    ("code", "measures"),
    [
        ("xp2_7", (2, 1, 4, 4, 1, 0.8, 0.8)),
        ("xp2_318c", (2, 2, 2, 2, 6, 0.25, 0.25)),
        ("pulsar", (3, 3, 42.67, 64, 24, 0.727, 0.727)),
        ("xp4_37bkic", (4, 2, 7, 12, 7, 0.632, 0.526)),
        ("xp4_ssj3744zw3", (4, 2, 14, 26, 0, 1, 0.923)),
        ("xp14_j9d0d9j", (14, 7, 10.29, 50, 0, 1, 0.88)),
        ("pentadecathlon", (15, 15, 22.4, 80, 0, 1, 1)),
        ("glider", (4, 2, 4, None, None, None, None)),
        ("lwss", (4, 2, 11, None, None, None, None)),
    ],
)
def test_measures(code, measures):
    found = identify(load(code))
    ours = found.period, found.mod, found.heat, found.rotor, found.stator, found.volatility, found.strict_volatility
    assert ours == pytest.approx(measures, abs=0.005)


@pytest.mark.parametrize(
    ("code", "speed", "symmetry"),
    [
        ("glider", "c/4 diagonal", "C1"),
        ("lwss", "c/2 orthogonal", "C1"),
        ("xq10_o5995ozes88sezw33", "c/10 orthogonal", "D2_+"),
        ("boat", None, "D2_x"),
        ("beehive", None, "D4_+"),
        ("ship", None, "D4_x"),
        ("clock", None, "C2"),
        ("pulsar", None, "D8"),
    ],
)
def test_speed_and_symmetry(code, speed, symmetry):
    found = identify(load(code))
    assert (found.speed, found.symmetry) == (speed, symmetry)


@pytest.mark.slow
def test_etpca_objects():
    for row in rows("etpca_objects.csv"):
        found = identify(load(row["rle"], rule="ETPCA-0347"))
        if row["period"]:
            assert (found.period, found.displacement) == (int(row["period"]), (int(row["dx"]), int(row["dy"])))
            assert found.particles == min(map(int, row["particles_by_generation"].split()))
        elif row["name"] == "gun3":
            assert (found.kind, found.period, found.particles) == ("gun", 24, 9)
            assert found.output == {identify(load(ETPCA_GLIDER)).apgcode: 3}
        else:
            assert found.kind == "unknown" and "200,000" in found.limit


@pytest.mark.filterwarnings("ignore:.*no mirror symmetry")
def test_a_chiral_rule_does_not_take_mirror_images_for_the_same(catalog):
    glider = load(ETPCA_GLIDER)
    turns = [glider.rotated(60 * turn) for turn in range(6)]
    assert len({identify(turn).displacement for turn in turns}) == 6
    assert len({catalog.find(turn).id for turn in turns}) == 1
    assert catalog.find(glider.flipped(), max_generation=100) is None


@pytest.mark.slow
def test_colour_periods():
    for row in rows("quadlife_period_witnesses.csv")[::3]:
        cells = picture(row["rows"])
        found, plain = identify(pattern("QuadLife", cells)), identify(pattern("Life", dict.fromkeys(cells, 1)))
        assert found.period == found.colour_period == int(row["strict_period"])
        assert (found.shape, found.shape_period, found.colouring) == (plain.apgcode, plain.period, row["rows"])


def test_a_shape_whose_colours_change_for_good_settles():
    found = identify(load("ABC!", rule="QuadLife"))
    assert (found.kind, found.lifespan, found.shape, found.name) == ("settles", 1, "xp2_7", "Blinker")


def test_guns_and_puffers():
    gun, engine = identify(load("gosper-gun")), identify(load("6bo$4bob2o$4bobo$4bo$2bo$obo!"))
    assert (gun.kind, gun.period, gun.output) == ("gun", 30, {"xq4_153": 1})
    assert (engine.kind, engine.period, engine.speed, engine.output) == ("puffer", 288, "c/12 diagonal", {"xs4_33": 8})


def test_a_gun_whose_gliders_will_come_to_grief_is_not_called_a_gun():
    blocked = load("gosper-gun") | load("eater").shifted(20_014, 20_000)
    assert identify(blocked, max_generation=2000).kind == "unknown"


def test_ships_that_are_yet_to_meet_have_not_settled():
    pair = load("glider") | load("glider").rotated(180).shifted(5000, 5000)
    assert identify(pair, max_generation=1000).limit == "it had not settled or repeated by generation 1,000"
    found = identify(pair)
    assert 9980 < found.lifespan < 10_300 and found.final_population == pair.advanced(found.lifespan).population
    assert identify(pair.advanced(-(-found.lifespan // 4) * 4)).lifespan in (None, 0)


@pytest.mark.parametrize(
    ("code", "structure", "parts"),
    [
        ("xs8_rr", "pseudo", {"xs4_33": 2}),
        ("xs6_39c", "strict", None),
        ("xs24_y1696z2552wgw2552zy1343", "constellation", {"xs6_696": 4}),
        ("xp2_s01110szw222", "constellation", {"xp2_7": 4}),
        ("2o$2o2$3b2o$3b2o!", "constellation", {"xs4_33": 2}),
        ("2o$o$3bo$2b2o2$2b2o$2b2o!", "pseudo", {"xs4_33": 1, "xp2_318c": 1}),
    ],
)
def test_structure(code, structure, parts):
    found = identify(load(code))
    assert (found.structure, found.parts) == (structure, parts)


def _islands(cells):
    left = set(cells)
    while left:
        island = [left.pop()]
        for x, y in island:
            near = {(x + dx, y + dy) for dx, dy in naive.MOORE} & left
            left -= near
            island += near
        yield dict.fromkeys(island, 1)


def _can_split(islands):
    """Whether the islands can be shared out among two or more stable groups."""
    stable = []
    for size in range(1, len(islands)):
        for chosen in itertools.combinations(range(len(islands)), size):
            cells = {place: 1 for i in chosen for place in islands[i]}
            if naive.run(naive.LIFE, cells, 1) == cells:
                stable.append(frozenset(chosen))
    covered = {frozenset()}
    for group in stable:
        covered |= {some | group for some in covered if not some & group}
    return frozenset(range(len(islands))) in covered


@pytest.mark.slow
def test_strict_still_lifes_against_trying_every_split(shared):
    lines = (shared / "public/catagolue/census-b3s23-C1-sample.csv").read_text().split()
    codes = [line.split('"')[1] for line in lines if line.startswith('"xs')]
    for code in ["xs20_g4q2r8brz11", *random.Random(0).sample(codes, 150)]:
        still = load(code)
        assert (identify(still).structure != "strict") == _can_split(list(_islands(cells_of(still)))), code


@pytest.mark.parametrize("name", ["block", "glider", "lwss", "pulsar", "xp14_j9d0d9j"])
def test_the_least_and_greatest_rules_by_simulation(name):
    found, start = identify(load(name)), cells_of(load(name))
    least, most = ([set(map(int, part[1:])) for part in text.split("/")] for text in (found.min_rule, found.max_rule))

    def same(birth, survival):
        other = naive.generations_rule(birth, survival)
        return all(naive.run(other, start, g) == naive.run(naive.LIFE, start, g) for g in range(1, found.period + 1))

    assert same(*least) and same(*most)
    for side, count in itertools.product((0, 1), range(9)):
        changed = [counts ^ {count} if i == side else counts for i, counts in enumerate(least)]
        if (side, count) != (0, 0):
            assert same(*changed) == (count in most[side] - least[side])


def test_an_isotropic_range_by_simulation():
    glider = load("glider", rule="B3/S2-i34q")
    found = identify(glider)
    assert found.min_rule == "B3aijn/S2ae3jnr"
    assert cells_of(glider.with_rule(found.max_rule).advanced(4)) == naive.run(naive.tlife, cells_of(glider), 4)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in FAMILIES if "Polygon40" not in name])
def test_what_is_claimed_holds_in_every_family(name):
    for seed in range(6):
        cells = naive.soup(seed, rule(name).states, 3, 2)
        found = identify(pattern(name, cells), max_generation=64)
        if found.kind in ("still-life", "oscillator", "spaceship"):
            history = [cells]
            for _ in range(found.period):
                history.append(naive.run(FAMILIES[name], history[-1], 1))
            dx, dy = found.displacement
            assert history[-1] == {(x + dx, y + dy): state for (x, y), state in cells.items()}
            assert normalised(cells) not in map(normalised, history[1:-1])
            assert found.population == min(map(len, history))
        elif found.lifespan is not None:
            assert len(naive.run(FAMILIES[name], cells, found.lifespan)) == found.final_population


def _loop(length):
    """An electron on a WireWorld ring that takes `length` generations."""
    across = length // 2 - 1
    ring = [(x, y, 3) for x in range(1, across + 1) for y in (0, 2)] + [(0, 1, 3), (across + 1, 1, 3)]
    return quadrat.Pattern.from_cells([*ring, (2, 0, 2), (3, 0, 1)], "WireWorld")


@pytest.mark.slow
def test_a_period_too_long_to_list(catalog):
    found = identify(_loop(3002))
    assert (found.kind, found.period, found.population, found.apgcode) == ("oscillator", 3002, 3002, None)
    assert catalog.add(_loop(3002)).id == catalog.find(_loop(3002).advanced(1234).rotated()).id


@pytest.mark.slow
def test_a_period_beyond_64_bits(catalog):
    lengths = [2 * prime for prime in (5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59)]
    rings = _loop(8)
    for row, length in enumerate(lengths, 1):
        rings |= _loop(length).shifted(0, 8 * row)
    period = math.lcm(8, *lengths)
    entry = catalog.add(rings)
    assert period > 2**64 and entry.period == period
    assert catalog.query(sort="-period", limit=1) == catalog.query(period=f"{2**64}..") == [entry]
    assert catalog.add(rings.flipped()).id == entry.id


@pytest.mark.slow
def test_a_bounded_grid_and_a_flashing_background():
    assert identify(load("glider", rule="B3/S23:T10,10")).period == 40
    flashing, periods = naive.generations_rule({0, 1, 3}, {0, 2}), set()
    for seed in range(30):
        found = identify(pattern("B013/S02", cells := naive.soup(seed, 2, 2, 2)), max_generation=64)
        if cells and found.kind == "oscillator":
            assert naive.run_b0(flashing, cells, 0, found.period) == cells
            periods.add(found.period)
    assert periods


@pytest.mark.slow
def test_the_command(tmp_path):
    found = answer("identify", "glider")
    assert found.items() >= {"kind": "spaceship", "apgcode": "xq4_153", "name": "Glider", "period": 4}.items()
    assert found.items() >= {"displacement": [1, 1], "population": 5, "lifespan": None, "census": None}.items()
    assert not (tmp_path / "default.db").exists()
    assert "8  Block (xs4_33)" in command("identify", "r-pentomino").stdout
    assert answer("identify", "r-pentomino", "--max-generation", "100")["kind"] == "unknown"
    assert answer("identify", "xs8_33yzw33", "--add", "--name", "Mine")["known"] is False
    assert answer("identify", "xs8_33yzw33").items() >= {"name": "Mine", "known": True}.items()
    assert "from 1 to" in refusal("identify", "glider", "--max-generation", "0")


def test_independent_parts_give_the_period_and_least_population_of_the_whole():
    codes = [
        "xp30_w33z8kqrqk8zzzx33",
        "xp46_330279cx1aad3y833zx4e93x855bcy8cc",
        "xp14_j9d0d9j",
        "xp8_gk2gb3z11",
        "pulsar",
    ]
    whole, totals = load("block").shifted(-50, 0), [4] * 19_320
    for row, code in enumerate(codes):
        part = load(code).shifted(0, 60 * row)
        whole, cells, counts = whole | part, cells_of(part), []
        while not counts or cells != cells_of(part):
            counts.append(len(cells))
            cells = naive.run(naive.LIFE, cells, 1)
        totals = [total + counts[time % len(counts)] for time, total in enumerate(totals)]
    found = identify(whole)
    assert (found.kind, found.period, found.population, found.apgcode) == ("oscillator", 19_320, min(totals), None)
    assert len(found.parts) == 6 and "not measured" in found.limit


def test_a_long_period_whose_phases_can_be_held(shared):
    found = identify(load(shared / "inputs/reported/slow-period.rle"))
    assert (found.period, found.structure, found.apgcode.partition("_")[0]) == (2760, "constellation", "xp2760")
