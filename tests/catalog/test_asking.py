"""Names, rule ranges and parts."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import naive
import naive_census
import pytest
from catalogs import empty_catalog, exported, records, small_catalog
from families import FAMILIES
from oracles import answer, cells_of, command, normalised, sql

import quadrat
from quadrat import QuadratError, load
from quadrat.api.catalog import database_of
from quadrat.store import rule_ranges, writer
from quadrat.store.database import Database


@pytest.mark.slow
def test_every_name_is_a_pattern_with_or_without_a_catalog(catalog, monkeypatch, tmp_path):
    named = [entry for entry in catalog.query(rule="Life", tallies=False) if entry.name and entry.rle]
    assert len(named) > 100 and load("KOK'S GALAXY").population and not (tmp_path / "default.db").exists()
    monkeypatch.setenv("QUADRAT_CATALOG", str(catalog.path))
    for entry in named:
        for name in entry.names if entry.period else ():
            assert catalog.find(load(name.upper())).id == entry.id, name
    assert load(f"id:{named[-1].id}") == catalog.load(named[-1])


@pytest.mark.parametrize(
    ("short", "name"), [("pi", "Pi-heptomino"), ("gosper gun", "Gosper glider gun"), ("TL", "Traffic light")]
)
def test_short_names_are_known(catalog, short, name):
    assert catalog.find(load(short)).name == catalog.named(short).name == catalog.query(name=short)[0].name == name


@pytest.mark.slow
def test_a_name_means_the_object_of_the_rule_asked_for():
    assert answer("catalog", "show", "Glider", "--rule", "ETPCA-0347")["rule"] == "ETPCA-0347"
    assert answer("catalog", "show", "Glider")["rule"] == "B3/S23"
    assert answer("colour", "count", "long boat", "--catalog", quadrat.open_catalog().path)["count"] > 1


def test_lifes_cells_are_not_taken_for_particles_without_a_word():
    with pytest.warns(quadrat.QuadratWarning, match="taken as particles"):
        load("long boat", rule="ETPCA-0347")


@pytest.mark.slow
def test_an_object_is_known_from_another_rule(catalog):
    found = answer("identify", "xq4_153", "--rule", "B38/S23")
    assert (found["name"], found["known"], found["known_in"][0]) == ("Glider", False, "B3/S23")
    assert "Glider, known in Life" in command("identify", "xq4_153", "--rule", "B38/S23").stdout
    catalog.census(5, rule="B38/S23", seed="k_test", workers=1)
    assert {"Block", "Blinker"} <= {entry.name for entry in catalog.query(rule="B38/S23")}
    assert quadrat.name_of("xs4_33", "B38/S23") == "Block" and catalog.named("block", "B38/S23").apgcode == "xs4_33"
    # This has the blinker's code in B2/S, where it does something else.
    assert quadrat.name_of("xp2_7", "B2/S") is None


def test_a_search_by_name(catalog):
    assert catalog.query(name="SHIP")[0].name == "Ship" and catalog.query(name="long-boat")[0].name == "Long boat"
    assert catalog.query(name="xq4_153", rule="Life")[0].name == "Glider"
    catalog.edit(catalog.named("pond"), name="aardvark")
    names = [entry.name for entry in catalog.query(sort="name", rule="Life") if entry.name]
    assert names == sorted(names, key=str.lower)
    assert catalog.query(parts="block") == catalog.query(parts="xs4_33") != []
    with pytest.raises(QuadratError, match="did you mean Block"):
        catalog.query(parts="blok")
    assert catalog.count() - catalog.count(tallies=False) == len(catalog.query(name="zz_")) > 0


def test_lifes_object_comes_first_of_those_with_a_name(catalog):
    assert [entry.rule for entry in catalog.query(name="glider", limit=2)] == ["B3/S23", "ETPCA-0347"]


def test_a_code_in_other_colours_finds_the_coloured_entry(catalog):
    assert catalog.coded("xq4_0_153", "QuadLife").rule == "QuadLife"


def test_a_source_with_just_the_name_wins_everywhere(catalog, tmp_path):
    assert catalog.count_sources("Census") == ["starter census"]
    own = catalog.census(1, seed="k_test", workers=1).census
    assert catalog.count_sources("Census") == ["census"] and catalog.count(source="ter cens") > 100
    assert [entry.apgcode for entry in catalog.query(source="Census", sort="-occurrences,population")] == list(own)
    assert [entry.apgcode for entry in catalog.query(source=["census"], occurrences="2..")] == ["xp2_7"]
    asked = "--where", "source=census", "--catalog", catalog.path
    table = command("catalog", "query", *asked, "--sort", "-occurrences").stdout.splitlines()
    assert [row.split()[-2] for row in table[1:]] == ["7", "1", "1"]
    assert '"xp2_7","7"' in exported(catalog, format="census", source="census")


@pytest.mark.slow
def test_the_entries_come_lazily_and_the_catalog_may_change_meanwhile(catalog):
    expected, lazy = catalog.query(sort="id"), catalog.iter_query(sort="id")
    assert next(lazy) == expected[0]
    catalog.delete(expected[-1])
    assert list(lazy) == expected[1:-1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_works_in_agrees_with_naive_runs(catalog, seed, monkeypatch):
    monkeypatch.setattr("quadrat.store.selection.WIDE", 3 if seed % 2 else 5000)
    draw = random.Random(seed)
    born, staying = ({n for n in range(4, 9) if draw.random() < 0.3} | base for base in ({3}, {2, 3}))
    name = f"B{''.join(map(str, sorted(born)))}/S{''.join(map(str, sorted(staying)))}"
    other, expected = naive.generations_rule(born, staying), set()
    small = {"rule": "Life", "kind": "still-life,oscillator,spaceship", "population": "..12", "period": "..4"}
    for entry in catalog.query(**small):
        ours = theirs = cells_of(catalog.load(entry))
        for _ in range(entry.period):
            if ours == theirs:
                ours, theirs = naive.run(FAMILIES["B3/S23"], ours, 1), naive.run(other, theirs, 1)
        expected |= {entry.id} if ours == theirs else set()
    assert {entry.id for entry in catalog.query(works_in=name, limit=1000, **small)} == expected != set()


def test_works_in_a_rule_that_is_not_life_like(catalog):
    """In tlife a cell between two opposite neighbours dies. Life's ranges can't say who has such a cell."""
    name = "B3/S2-i34q"
    small, expected = {"rule": "Life", "population": "..10", "period": "..4"}, set()
    for entry in catalog.query(**small):
        cells = cells_of(catalog.load(entry))
        steps = range(1, entry.period + 1)
        if all(naive.run(FAMILIES["B3/S23"], cells, n) == naive.run(FAMILIES[name], cells, n) for n in steps):
            expected.add(entry.name or entry.id)
    assert {entry.name or entry.id for entry in catalog.query(works_in=name, **small)} == expected
    assert {"Glider", "Beehive"} <= expected and "Blinker" not in expected


def test_the_walk_through_signatures_misses_none(catalog):
    ranges = {rule_ranges.signature(entry.min_rule, entry.max_rule) for entry in catalog.query()} - {None}
    for name in ("B3/S23", "B34/S34", "B36/S125", "B3/S2-i34q", "B2/S", "B0/S8"):
        bits = rule_ranges.bits(name)
        expected = [each for each in ranges if all(a in (b, "-") for a, b in zip(each, bits, strict=True))]
        assert database_of(catalog).read(rule_ranges.admitting, bits, 10**4) == sorted(expected)


def _images(cells):
    for swap, sx, sy in itertools.product((0, 1), (1, -1), (1, -1)):
        yield set(normalised({(sx * (y if swap else x), sy * (x if swap else y)): 1 for x, y in cells}))


def _phases(cells, period):
    return [naive_census.life(cells, generation) if generation else cells for generation in range(period)]


def _naively_holds(cells, image, is_part):
    if is_part:
        looked_at = {(x + dx, y + dy) for x, y in image for dx in (-1, 0, 1) for dy in (-1, 0, 1)}
    else:
        looked_at = set(itertools.product(*(range(max(place[axis] for place in image) + 1) for axis in (0, 1))))
    ax, ay = min(image)
    return any(all(((x - ax + a, y - ay + b) in cells) == ((a, b) in image) for a, b in looked_at) for x, y in cells)


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    with small_catalog(folder / "all.db") as whole, empty_catalog(folder / "a.db") as catalog:
        whole.export(folder / "some.jsonl", rule="Life", period="1..30", population="..40")
        catalog.import_files(folder / "some.jsonl", workers=1)
        entries = [entry for entry in catalog.query() if entry.rle]
        yield catalog, {entry.id: _phases(cells_of(catalog.load(entry)), entry.period) for entry in entries}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("block", 1),
        ("blinker", 2),
        ("beacon", 2),
        ("glider", 4),
        ("2o$obo$2bo!", 0),
        ("b2o$o2bo$bobo$2bo$2bo!", 0),
        ("o$o!", 0),
        ("b2o$o2bo$bobo$2bobo!", 0),
    ],
)
def test_contains_agrees_with_a_naive_scan(hosts, text, period, monkeypatch):
    monkeypatch.setattr("quadrat.store.selection.WIDE", 3 if period == 2 else 5000)
    catalog, phases = hosts
    images = {frozenset(image) for phase in _phases(cells_of(load(text)), period or 1) for image in _images(phase)}
    expected = {
        number
        for number, own in phases.items()
        if any(_naively_holds(cells, image, bool(period)) for cells in own for image in images)
    }
    assert {
        entry.id for entry in catalog.query(contains=load(text).rotated().shifted(10**20, 3), limit=len(phases))
    } == expected


@pytest.mark.slow
def test_threads_get_the_answers_that_one_does_and_leave_a_true_index(tmp_path):
    """Each entry is a pentadecathlon and a pulsar, with one of four still lifes beside them."""
    parts = [load(name) for name in ("loaf", "boat", "eater", "xs6_bd")]
    hosts = [
        load("pentadecathlon") | load("pulsar").shifted(25 + n, 0) | parts[n % 4].shifted(0, 30) for n in range(16)
    ]
    with empty_catalog(tmp_path / "a.db") as catalog:
        numbers = [catalog.add(host).id for host in hosts]
        sql(catalog.path, "DELETE FROM islands", "UPDATE sketches SET windows = NULL")

        def holders(part):
            return [entry.id for entry in catalog.query(contains=part, sort="id")]

        with ThreadPoolExecutor(4) as pool:
            at_once = list(pool.map(holders, parts))
        assert at_once == list(map(holders, parts)) == [numbers[first::4] for first in range(4)]


def test_the_late_phases_of_a_long_period_are_searched(catalog):
    (entry,) = catalog.query(rule="ETPCA-0157", period=1972)
    assert entry in catalog.query(contains=catalog.load(entry).advanced(1900))


@pytest.mark.slow
@pytest.mark.parametrize("read_only", [False, True])
def test_an_entry_that_is_not_searched_to_its_end_is_named(tmp_path, monkeypatch, read_only):
    monkeypatch.setattr("quadrat.catalog.fragment_index.MAX_CELLS", 10)
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.add(
            load("twin bees shuttle") | load("pentadecathlon").shifted(0, 40) | load("kok's galaxy").shifted(0, 70)
        )
        sql(catalog.path, "DELETE FROM islands", "UPDATE sketches SET windows = NULL")
    with quadrat.Catalog(Database(tmp_path / "a.db", writing=not read_only)) as catalog:
        assert len(catalog.query(contains=load("block"))) == 1
        with pytest.warns(quadrat.QuadratWarning, match="may also be in a later phase of entry 1"):
            assert catalog.query(contains=load("hwss")) == []


def test_an_entry_is_indexed_again_when_its_period_is_found(tmp_path):
    ring = load("pentadecathlon").advanced(5)
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.add(load("pentadecathlon"))
        (record,) = records(catalog)
        catalog.query(contains=ring)
        whole = sql(catalog.path, "SELECT * FROM islands")
        database_of(catalog).write(writer.rewrite, 1, record.with_entry(kind="unknown", period=None))
        catalog.query(contains=ring)
        assert len(sql(catalog.path, "SELECT * FROM islands")) < len(whole)
        catalog.add(load("pentadecathlon"))
        catalog.query(contains=ring)
        assert sql(catalog.path, "SELECT * FROM islands") == whole


@pytest.mark.slow
def test_contains_in_colour_and_on_triangles(catalog):
    found = catalog.query(contains=load("2C$2D!", rule="QuadLife"))
    assert [(entry.shape, entry.colours) for entry in found] == [("xs4_33", 2)]
    glider = load("etpca-glider")
    assert catalog.find(glider) in catalog.query(contains=glider.rotated(120).advanced(2))
    assert "Gosper glider gun" in [
        each["name"] for each in answer("catalog", "query", "--contains", "block", "--kind", "gun")
    ]
