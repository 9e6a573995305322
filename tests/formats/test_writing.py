import gzip
import warnings

import naive
import numpy as np
import pytest
from families import pattern, rule
from hypothesis import given
from hypothesis import strategies as st
from oracles import DATA, bgolly, cells_of, normalised, triples

import quadrat
from quadrat.formats import apgcode

quiet = pytest.mark.filterwarnings("ignore::quadrat.errors.QuadratWarning")
TWO_STATE = ["B3/S23", "B2/S34H", "B03/S23", "B3/S2-i34q"]
MULTISTATE = ["345/2/4", "23/3/256", "ETPCA-0347", "Colour_Polygon40"]
near = st.integers(-90, 90)
far = near | st.sampled_from([10**40, -(2**63)])
sizes = st.integers(0, 90)
words = st.text("ab #!<>&\"'\\(){}=,:/$[]é😀x1", min_size=1, max_size=12).map(str.strip).filter(bool)
tricky = [
    "x = 1, y = 1",
    "Name: no",
    "Author: no",
    "Rule: B2/S",
    "[code]",
    "[M2]",
    "@RULE X",
    "<CellArray",
    "  indented",
    "",
]


@pytest.mark.slow
@quiet
@pytest.mark.parametrize(
    ("format", "names", "places", "keeps_generation"),
    [
        ("rle", TWO_STATE + MULTISTATE, far, True),
        ("macrocell", TWO_STATE + MULTISTATE, far, True),
        ("life105", TWO_STATE, near, False),
        ("life106", ["B3/S23"], near, False),
        ("cellarray", TWO_STATE, near, True),
        ("cellarray-xml", TWO_STATE, near, True),
        ("plaintext", TWO_STATE, None, False),
    ],
)
@given(st.data(), st.integers(0, 99), sizes, sizes, st.sampled_from([0, 7, 10**50]))
def test_round_trips(format, names, places, keeps_generation, data, seed, width, height, generation):
    name = data.draw(st.sampled_from(names))
    corner = [data.draw(near if places is None else places) for _ in "xy"]
    cells = naive.soup(seed, rule(name).states, width, height, *corner)
    if cells:
        cells[corner[0] + 200, corner[1] + 150] = 1
    again = quadrat.load(quadrat.dumps(pattern(name, cells, generation), format=format))
    assert cells_of(again) == (normalised(cells) if places is None else cells)
    assert (again.rule.name, again.generation) == (rule(name).name, generation * keeps_generation)


@pytest.mark.parametrize("name", ["B3/S23", *MULTISTATE])
@given(st.integers(0, 99), st.integers(1, 120), st.integers(1, 30), st.sampled_from([0.005, 0.5]))
def test_apgcodes_round_trip(name, seed, width, height, density):
    draw = np.random.default_rng(seed)
    array = draw.integers(1, rule(name).states, (height, width)) * (draw.random((height, width)) < density)
    array[0, 0] = 1
    ys, xs = np.nonzero(array)
    states, which = np.unique(array[ys, xs], return_inverse=True)
    code = f"xp2_{apgcode.encoder(xs, ys, which, rule(name))(states.tolist())}"
    assert cells_of(quadrat.load(code, rule=rule(name))) == {(x, y): s for (y, x), s in np.ndenumerate(array) if s}


@pytest.mark.slow
@pytest.mark.parametrize("format", ["rle", "macrocell", "plaintext", "life105", "cellarray", "cellarray-xml"])
@given(
    st.none() | words,
    # After a digit or a comma, a year is taken for the end of a date, and stays in the author too.
    st.none() | words.filter(lambda text: text[-1] not in "1,"),
    st.none() | st.integers(1940, 2100),
    st.lists(words | st.sampled_from(tricky), max_size=4),
)
def test_notes_survive(format, name, author, year, comments):
    original = quadrat.load("bo$2bo$3o!").described(name=name, author=author, year=year, comments=comments)
    again = quadrat.load(quadrat.dumps(original, format=format))
    assert (again, again.name, again.author, again.year, again.comments) == (
        original,
        name,
        author,
        year,
        tuple(comments),
    )


@quiet
@pytest.mark.parametrize("suffix", ["rle", "mc.gz", "cells", "lif", "lif106", "apgcode", "cellarray", "xml"])
def test_collections_round_trip(tmp_path, suffix):
    quadrat.save(map(quadrat.load, ["block", "3o!", "glider"]), tmp_path / f"all.{suffix}")
    assert [each.population for each in quadrat.load_all(tmp_path / f"all.{suffix}")] == [4, 3, 5]


@pytest.mark.parametrize("suffix", ["rle", "mc", "rle.gz", "mc.gz"])
@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        ("B3/S23", "HashLife"),
        ("23/3/256", "Generations"),
        ("WireWorld", "RuleLoader"),
        ("Banks-I", "RuleLoader"),
    ],
)
@pytest.mark.parametrize("size", [2, 75])
def test_golly_reads_what_we_write(golly, tmp_path, suffix, name, algorithm, size):
    cells = naive.soup(1, rule(name).states, size, size)
    quadrat.save(pattern(name, cells, 12).described(name="N", author="A", comments="C"), tmp_path / f"p.{suffix}")
    assert bgolly(tmp_path / f"p.{suffix}", 12, algorithm)[0] == normalised(cells)


def test_golly_puts_our_macrocell_where_we_do(golly, tmp_path):
    """On a bounded plane, cells that are misplaced by one meet the edge at another time."""
    start = pattern("B3/S23:P20,20", naive.soup(3, 2, 17, 17, -10, -8))
    quadrat.save(start, tmp_path / "p.mc")
    assert bgolly(tmp_path / "p.mc", 9, "HashLife")[0] == normalised(cells_of(start.advanced(9)))


def test_exact_texts():
    glider = quadrat.load("bo$2bo$3o!").shifted(0, 1)
    assert quadrat.dumps(glider) == "#CXRLE Pos=0,1\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"
    assert quadrat.dumps(glider, format="cells") == ".O.\n..O\nOOO\n"
    assert quadrat.dumps(glider, format="life105") == "#Life 1.05\n#N\n#P 0 1\n.*\n..*\n***\n"
    assert "truecells=(X2Y3,X3Y2,X1Y1,X2Y1,X3Y1)" in quadrat.dumps(glider, format="cellarray")
    assert max(map(len, quadrat.dumps(pattern("23/3/256", naive.soup(1, 256, 60, 60))).splitlines())) == 70


@pytest.mark.parametrize("format", ["plaintext", "life105", "life106", "cellarray", "cellarray-xml"])
def test_losing_states_is_refused(format):
    with pytest.raises(quadrat.QuadratError, match="would lose state 3"):
        quadrat.dumps(quadrat.load("AC!", rule="QuadLife"), format=format)


@pytest.mark.parametrize("format", ["plaintext", "life106", "cellarray", "cellarray-xml", "apgcode"])
def test_losing_the_rule_is_warned_of(format):
    with pytest.warns(quadrat.QuadratWarning, match="the rule B36/S23"):
        quadrat.dumps(quadrat.load("glider", rule="HighLife"), format=format)


@pytest.mark.parametrize("name", ["DriftEast.rule", "OldTable.table"])
def test_a_rule_from_a_file_travels_with_rle(tmp_path, name):
    start = quadrat.Pattern.from_cells(triples(naive.soup(1, 3)), DATA / "messy/rules" / name)
    quadrat.save(start, tmp_path / "p.rle")
    assert quadrat.load(tmp_path / "p.rle") == start
    with pytest.warns(quadrat.QuadratWarning, match="keep its rule file beside it"):
        quadrat.save(start, tmp_path / "p.mc")
    (tmp_path / name).write_bytes((DATA / "messy/rules" / name).read_bytes())
    with warnings.catch_warnings(action="error"):
        quadrat.save(start, tmp_path / "p.mc")


@pytest.mark.parametrize("suffix", ["rle", "cells", "lif", "lif106", "cellarray", "xml"])
def test_a_refused_write_leaves_the_old_file(tmp_path, suffix):
    path = tmp_path / f"gun.{suffix}"
    path.write_text("old")
    with pytest.raises(quadrat.QuadratError, match=r"too large .* macrocell"):
        quadrat.save(quadrat.load("gosper-gun").advanced(10**30), path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_gzip_and_links(tmp_path):
    (tmp_path / "link.rle.gz").symlink_to(tmp_path / "real")
    quadrat.save(quadrat.load("3o!"), tmp_path / "link.rle.gz")
    assert gzip.decompress((tmp_path / "real").read_bytes()).endswith(b"3o!\n")
