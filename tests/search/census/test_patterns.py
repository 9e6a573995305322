"""The census of a user's own patterns."""

import io
from collections import Counter

import naive
import naive_census
import pytest
from catalogs import empty_catalog
from oracles import answer, cells_of, command, refusal

import quadrat
from quadrat import Pattern, load
from quadrat.search.census import collection
from quadrat.search.census.job import CensusJob

BLOCK, BLINKER, GLIDER = "xs4_33", "xp2_7", "xq4_153"


@pytest.fixture
def catalog(tmp_path):
    with empty_catalog(tmp_path / "patterns.db") as catalog:
        yield catalog


def census(catalog, patterns, **options):
    return catalog.census(patterns=patterns, workers=1, **options)


@pytest.mark.slow
def test_patterns_of_many_sizes_equal_a_naive_census(catalog, monkeypatch):
    monkeypatch.setattr(CensusJob, "largest_shard", 7)
    starts = [naive.soup(seed, 2, 2 + seed % 5, 2 + seed % 3, 10**6 * seed, -seed) for seed in range(20)]
    namer, found = naive_census.Namer(naive.LIFE, naive_census.square_images), Counter()
    for code, count in census(catalog, (Pattern.from_cells(set(cells)) for cells in starts)).census.items():
        found[namer.name(cells_of(load(code)))] += count
    assert (
        found == sum((namer.census(naive_census.life(cells, 1200)) for cells in starts), Counter())
        and found[namer.name(cells_of(load("block")))]
    )


@pytest.mark.slow
def test_the_public_collisions_each_make_a_beehive(shared):
    result = answer("census", "--patterns", shared / "public/glider-collisions/beehive-3G.txt", "--workers", 1)
    assert (result["soups"], result["census"]) == (3634, {"xs6_696": 3634})


@pytest.mark.parametrize(
    "text",
    [
        "2o$o!\n\n3$4b3o$\n5bo!  \nb!\n12o2$bo!",
        "x = 2, y = 2, rule = B36/S23\r\n2o$o!\r\nx=0,y=0,rule=B36/S23\r\n2$b5o$\r\nbo!\r\n",
        "x = 3, y = 1, rule = QuadLife\nA2B!\nx = 3, y = 2, rule = QuadLife\n.D$3C!\n",
    ],
)
def test_a_plain_list_is_read_as_the_usual_readers_read_it(text):
    quick, rule = collection._plain_list(text.encode(), quadrat.formats.source.Source("list"))
    slow, usual = collection.gathered(quadrat.load_all(text), None, ())
    assert (quick.digest, rule) == (slow.digest, usual) and len(quick) > 1


def test_the_same_patterns_are_counted_once_however_they_are_written(catalog, tmp_path, monkeypatch):
    (path := tmp_path / "mine.txt").write_text("2o$o!\nbo$2bo$3o!\n2o$2o!\n")
    first = census(catalog, path)
    assert (first.census, first.samples) == ({BLOCK: 2, GLIDER: 1}, {BLOCK: (0, 2), GLIDER: (1,)})
    text = b"#N One\nx = 2, y = 2\n2o$o!\n#C Two\nx = 3, y = 3\nbo$2bo$3o!\nx = 2, y = 2\n2o$2o!\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    again = census(catalog, "-")
    assert (again.census, again.counted_before) == (first.census, 3)
    census(catalog, load("block"))
    (glider,), (block,) = catalog.query(apgcode=GLIDER), catalog.query(apgcode=BLOCK)
    assert sorted(each.count for each in block.occurrences) == [1, 2] and catalog.check() == []
    assert load(glider.origins[0].note) == load("bo$2bo$3o!")


@pytest.mark.slow
def test_a_stopped_census_goes_on(catalog, monkeypatch):
    monkeypatch.setattr(CensusJob, "largest_shard", 2)
    patterns = [load(name) for name in ("block", "blinker", "glider", "blinker", "block")]

    def stop(now):
        if now.soups:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        census(catalog, patterns, watch=stop)
    result = catalog.census(patterns=patterns, workers=2)
    assert (result.census, result.counted_before) == ({BLINKER: 2, BLOCK: 2, GLIDER: 1}, 2)


def test_patterns_too_large_for_compiled_code_are_counted_in_the_same_colours(catalog):
    block = load("2C$2C!", rule="QuadLife")
    far = block | load("2B$2B!", rule="QuadLife").shifted(10**8, 0)
    result = census(catalog, [block, far, block.shifted(10**30, 0), Pattern.from_cells([], rule="QuadLife")])
    assert (result.census, result.samples, result.soups) == ({BLOCK: 4}, {BLOCK: (0, 1, 2)}, 4)


@pytest.mark.slow
def test_rules_marks_and_odd_generations(catalog):
    assert census(catalog, [load("3o!")], rule="B3/S").census == {}
    marked = census(catalog, "x = 4, y = 2, rule = LifeHistory\n2A2B$CA.D!\n")
    assert (marked.rule, marked.census) == ("B3/S23", {BLOCK: 1})
    soup = quadrat.soup("k_test7", rule="B013/S02")
    assert census(catalog, [soup.advanced(3)]).census == quadrat.identify(soup).census != {}


@pytest.mark.slow
def test_the_command_names_the_patterns(tmp_path):
    (path := tmp_path / "mine.txt").write_text("2o$o!\nb2o$2o$bo!\n")
    done = command("census", "--patterns", path, "--min-lifespan", 1000)
    assert f"1,103 generations (R-pentomino) in {path}#2" in done.stderr and "patterns   2" in done.stdout


@pytest.mark.slow
def test_bad_patterns(catalog, tmp_path):
    (path := tmp_path / "bad.txt").write_text("2o$o!\n2o$B!\n")
    assert "no number of soups" in refusal("census", "--patterns", path, "--soups", 1)
    for patterns, message in [
        (path, "line 2"),
        (tmp_path / "none.txt", "no such file"),
        (None, "needs a number"),
        ([], "no patterns"),
        (5, "iterable"),
        ([load("block"), "block"], "pattern 2"),
        ([load("block"), load("block", rule="B36/S23")], "pattern 2: it is in B36/S23"),
        ([load("block") | load("block").shifted(1 << 31, 0)], "2\\^30 across"),
        ([load("block", rule="B3/S23:T20,20")], "bounded grid"),
    ]:
        with pytest.raises(quadrat.QuadratError, match=message):
            census(catalog, patterns)
