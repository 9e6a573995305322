"""Patterns as people paste them, and files that Golly or LifeViewer read more kindly than their formats say."""

import gzip
import pickle
import re
import tracemalloc

import pytest
from oracles import DATA, bgolly, cells_of, normalised

import quadrat
from quadrat.formats import rle
from quadrat.formats.detect import read_text
from quadrat.formats.source import Source

REPORTED = DATA / "reported"
GLIDER = {(1, 0): 1, (2, 1): 1, (0, 2): 1, (1, 2): 1, (2, 2): 1}
CODED_GLIDER = {(0, 0): 1, (1, 0): 1, (2, 0): 1, (2, 1): 1, (1, 2): 1}


@pytest.mark.parametrize(
    "text",
    [
        "Is this known? I put it at x = 5, y = 7.\n\n> x = 3, y = 3, rule = B3/S23\n> bo$2bo$3o!\n\nYes, it is.\n",
        "Bob wrote:\n> > x = 3, y = 3\n> > bo$2bo$\n> > 3o!\n> Nice.\nIt is.\n",
        "Move it to x = 5, y = 7\nand run it.\nx = 3, y = 3\nbo$2bo$3o!",
        "x = 5, y = 7 is where it goes.\nLook:\nx = 3, y = 3\nbo$2bo$3o!",
        "It is at x = 5, y = 7.\nbo$2bo$3o!\n",
        "Look at this!\nbo$2bo$3o!\nIt costs $5!\n",
        "WOW!\nbo$2bo$3o!\n",
        "Bob\nbo$2bo$3o!\n",
        "I found 2 of these in B3/S23: `bo$2bo$3o!`, last week.\nThanks.",
        "Here it is, Bob\nbo$2b\no$3\no! Is it new?\n",
        "Spaced out:\nb o $ 2b o $ 3o!\n",
        "Lines were lost: bo$2b o$3o!\n",
        "Is this known?\n\n.O.\n..O\nOOO\n\nThanks...\n",
        "Is this known?\n.*.\n..*\n***\nThanks\n\n* * *\n\nBob\n",
        "Hello\n\n...\n\n> .O.\n> ..O\n> OOO\n\n--\nBob\n",
        ".O.\n..O\nOOO\nThat is all.\n",
        "!Name: Glider\nA comment that lost its mark\n.O.\n..O\nOOO\n",
        "! dblife\n.O\n2.O\n3O\n",
        "x = 3, y = 3, rule = B3/S23bo$2bo$3o!",
        "x = 3, y = 3, rule = b3s23bo$2bo$\n3o!",
        "x = 3, y = 3, rule = Lifebo$2bo$3o!",
        "x = 3, y = 3bo$2bo$3o!",
        "x = 3, y = 3, rule = B3 / S23 bo$2bo$3o!",
    ],
)
def test_a_glider_in_a_post(text):
    loaded = quadrat.load(text)
    assert (normalised(cells_of(loaded)), loaded.rule.name) == (GLIDER, "B3/S23")


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Is xq4_153 known?\nThanks.", "B3/S23"),
        ("xq4_153\nThanks.", "B3/S23"),
        ("xq4_153, anyone?\n", "B3/S23"),
        ("xq4_153 is this known?\n", "B3/S23"),
        ("Hello,\nI found (xq4_153/b36s23).\n", "B36/S23"),
        ("https://catagolue.hatsya.com/object/xq4_153/b36s23", "B36/S23"),
        ("catagolue.appspot.com/object?apgcode=xq4_153&rule=b38s23", "B38/S23"),
        ("See https://catagolue.hatsya.com/object/xq4_153/b3s2-i34q.\n", "B3/S2-i34q"),
    ],
)
def test_an_apgcode_in_a_post(text, rule):
    loaded = quadrat.load(text)
    assert (cells_of(loaded), loaded.rule.name, loaded.name) == (CODED_GLIDER, rule, None)


def test_a_post_with_several_patterns():
    for text in ("First 3o! and then\nbo$2bo$3o!\n", "First\nOOO\nand then\n.O\n..O\nOOO\n", "Try xp2_7 or xq4_153.\n"):
        assert [each.population for each in quadrat.load_all(text)] == [3, 5]


@pytest.mark.parametrize("cells", ["bo$2bo$3o!", ".O\n..O\nOOO", "xq4_153"])
def test_a_rule_in_the_prose_is_pointed_out(cells):
    with pytest.warns(quadrat.QuadratWarning, match="read as Life, though the text mentions B36/S23"):
        assert quadrat.load(f"This one is in B36/S23.\n{cells}\n").population == 5
    assert quadrat.load(f"This one is in B36/S23.\n{cells}\n", rule="B36/S23").population == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("WOW!", "no pattern format"),
        ("BOO!", "no pattern format"),
        ("100!", "no pattern format"),
        ("$5!", "no pattern format"),
        ("It costs US$5!\nOr so.", "no pattern format"),
        ("Hello\n***\nBye\n", "no pattern format"),
        ("See the file xq4_153.rle\n", "no pattern format"),
        ("Look:\nbo$2bk$\n3o!\n", "line 2: unexpected 'k'"),
        ("Look:\n.O.\n..O\nOOQ\nThanks\n", "line 4: unexpected 'Q'"),
        ("!A picture in digits\n.O.\n.1.\n", "line 3: unexpected '1'"),
        ("x = 9, y = 2, rule = B3/S234bo$o!", "may end with 'B3/S23' or 'B3/S234'"),
        ("x = 3, y = 3, rule = Nonesuch glider\no!", "not found"),
        ("x = 3, y = 3, rule = B3 /S29\no!", "9 is above 8"),
    ],
)
def test_what_is_not_guessed_at(text, cause):
    with pytest.raises(quadrat.QuadratError, match=re.escape(cause)):
        quadrat.load(text)


def test_capitals_are_cells_in_a_rule_with_such_states():
    assert cells_of(quadrat.load("CAB!", rule="WireWorld")) == {(0, 0): 3, (1, 0): 1, (2, 0): 2}
    with pytest.raises(quadrat.StateError):
        quadrat.load("ABC!")
    with pytest.raises(quadrat.QuadratError, match="state 23"):
        quadrat.load("WOW!", rule="Life")


@pytest.mark.parametrize(
    ("value", "rule"),
    [
        ("B36/S23 (HighLife)", "B36/S23"),
        ("B36/S23 cake", "B36/S23"),
        ("B36/S23, a glider", "B36/S23"),
        ("B36 / S23 # what a glider!", "B36/S23"),
        ("B36/S23:T8,8 found by Bob", "B36/S23:T8,8"),
        ("Day & Night ship", "B3678/S34678"),
    ],
)
def test_words_after_the_rule(value, rule):
    with pytest.warns(quadrat.QuadratWarning, match="after the header's rule were left out"):
        loaded = quadrat.load(f"x = 3, y = 3, rule = {value}\nbo$2bo$3o!")
    assert (normalised(cells_of(loaded)), loaded.rule.name) == (GLIDER, rule)


def test_a_glued_header_whose_cells_begin_with_a_count():
    gun = quadrat.load("gosper-gun")
    glued = "".join(line for line in quadrat.dumps(gun).splitlines() if not line.startswith("#"))
    assert "B3/S2324bo$" in glued and quadrat.load(glued) == gun


def test_the_reported_files():
    assert quadrat.load(REPORTED / "quoted-post.txt") == quadrat.load("pentadecathlon")
    assert cells_of(quadrat.load(REPORTED / "header-glued.rle")) == GLIDER
    assert normalised(cells_of(quadrat.load(REPORTED / "dblife-glider.rle"))) == GLIDER
    with pytest.warns(quadrat.QuadratWarning, match="script's PASTE is left out"):
        quadrat.load(REPORTED / "viewer-paste.rle")
    with pytest.warns(quadrat.QuadratWarning, match="8 of its cells were cut off"):
        assert quadrat.load(REPORTED / "wider-than-torus.rle").advanced(4).population == 16


def test_only_a_viewers_command_is_warned_of():
    assert quadrat.load('#C PASTE it.\n#C [[ LABEL 0 0 4 "PASTE here" PASTEMODE OR ]]\n3o!').population == 3
    with pytest.warns(quadrat.QuadratWarning, match="RANDOMIZE"):
        quadrat.load("#C [[ ZOOM 4\n#C RANDOMIZE ]]\n3o!")


@pytest.mark.filterwarnings("ignore:.*cut off")
@pytest.mark.parametrize("grid", ["T8,8", "P10,2", "T9,0"])
def test_cutting_to_the_grid_agrees_with_golly(golly, tmp_path, grid):
    path = tmp_path / "wide.rle"
    path.write_text(f"x = 12, y = 3, rule = B3/S23:{grid}\n3o2b4ob2o$2obo3b5o$bo9bo!\n")
    assert normalised(cells_of(quadrat.load(path).advanced(3))) == bgolly(path, 3)[0]


def test_a_grid_that_the_user_gives_cuts_nothing():
    with pytest.raises(quadrat.QuadratError, match="12 wide, but the torus is 8 wide"):
        quadrat.load("12o!", rule="Life:T8,8")


@pytest.mark.parametrize(
    "text",
    [
        "#P 30 30\nx = 3, y = 3, rule = B3/S23:T8,8\nbo$2bo$3o!",
        "#Life 1.05\n#R B3/S23:T8,8\n#P 3 3\n.*\n..*\n***\n",
        "#Life 1.06\n#R B3/S23:T8,8\n4 3\n5 4\n3 5\n4 5\n5 5\n",
    ],
)
def test_a_position_off_the_grid(text):
    with pytest.warns(quadrat.QuadratWarning, match="so it was centred"):
        assert quadrat.load(text).bbox == (-1, -1, 3, 3)
    assert quadrat.load("#P 1 -4\nx = 3, y = 3, rule = B3/S23:T8,8\nbo$2bo$3o!").bbox == (1, -4, 3, 3)


def test_where_gollys_extension_line_counts():
    rest = "#CXRLE Pos=5,6 Gen=7\nx = 3, y = 1\n3o!"
    kept = quadrat.load(f"Look:\n#N Blinker\n#C From an archive.\n{rest}")
    assert (kept.bbox, kept.generation) == ((5, 6, 3, 1), 7)
    with pytest.warns(quadrat.QuadratWarning, match="line 2: #CXRLE is not at the top"):
        assert quadrat.load(f"# Some words\n{rest}").bbox == (0, 0, 3, 1)


def test_a_name_means_the_object_of_the_rule():
    for name in ("glider", "Block", "fin"):
        assert quadrat.load(name, rule="ETPCA-0347") == quadrat.load(f"etpca-{name}")
    assert quadrat.load("glider", rule="ETPCA-0347:T40,40").name == "ETPCA glider"
    assert cells_of(quadrat.load("glider", rule="B36/S23")) == GLIDER
    with pytest.warns(quadrat.QuadratWarning, match="an object of Life"):
        quadrat.load("blinker", rule="ETPCA-0347")


def test_a_default_rule_is_only_for_patterns_that_name_none():
    source = Source("the text", default=quadrat.load_rule("B36/S23"))
    texts = ("3o!", "x = 3, y = 1\n3o!", "OOO", "xp2_7", "x = 3, y = 1, rule = B3/S23\n3o!")
    assert [next(read_text(text, source))().rule.name for text in texts] == ["B36/S23"] * 4 + ["B3/S23"]


def test_runs_are_decoded_without_an_engine():
    xs, ys, states = rle.decode_runs("2.2A2$pAB!", quadrat.load_rule("/2/30"))
    assert (xs.tolist(), ys.tolist(), states.tolist()) == ([2, 3, 0, 1], [0, 0, 2, 2], [1, 1, 25, 2])
    with pytest.raises(quadrat.QuadratError, match="more than 200,000 cells"):
        rle.decode_runs("200001o!", quadrat.load_rule("Life"))


def peak_of_loading(path):
    quadrat.load("3o!")
    tracemalloc.start()
    try:
        return quadrat.load(path), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
@pytest.mark.parametrize(
    "one",
    [
        "x=1,y=1\no!\n",
        "2o$o!\n",
        "!Name: a\nO\n",
        "xs4_33\n",
        "[M2]\n*$\n",
        "#Life 1.05\n*\n",
        "#Life 1.06\n0 0\n",
        "#MCell\n#L A\n",
        "CellArray(){truecells=(X1Y1)}\n",
        "5, B3/S23, 1, 1, 4, bo$2bo$3o!\n",
    ],
)
def test_a_collection_is_read_only_as_far_as_it_is_wanted(tmp_path, one):
    size, path = 6 << 20, tmp_path / "many.gz"
    path.write_bytes(gzip.compress(one.encode() * (size // len(one)), 1))
    with pytest.warns(quadrat.QuadratWarning, match="holds more than 1,000 patterns"):
        first, peak = peak_of_loading(path)
    assert first == quadrat.load(one) and peak < 4 * size
    assert pickle.loads(pickle.dumps(next(read_text(one, Source("a")))))() == first


@pytest.mark.slow
@pytest.mark.parametrize("name", ["many.rle.gz", "nl.rle.gz"])
@pytest.mark.filterwarnings("ignore:.*holds more than")
def test_the_reported_bombs(name):
    size = {"many.rle.gz": 52_428_750, "nl.rle.gz": 209_715_212}[name]
    first, peak = peak_of_loading(REPORTED / name)
    assert first.population == {"many.rle.gz": 1, "nl.rle.gz": 3}[name] and peak < 2.3 * size
