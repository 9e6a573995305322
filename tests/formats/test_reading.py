import gzip
import io
import json
import random
import re
import warnings
import zipfile

import pytest
from oracles import DATA, cells_of, decode_rle, normalised, rows

import quadrat
from quadrat import files
from quadrat.formats.named_patterns import PATTERNS

MESSY = json.loads((DATA / "messy/expected.json").read_text())
GLIDER = {(1, 0): 1, (2, 1): 1, (0, 2): 1, (1, 2): 1, (2, 2): 1}
HEADER = "x = 3, y = 3, rule = B3/S23\n"


def as_cells(listed):
    return {(x, y): state for x, y, state in listed}


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "pattern"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("name", MESSY)
def test_messy_files(name):
    expected = MESSY[name]
    with warnings.catch_warnings(record=True, action="always") as caught:
        loaded = quadrat.load(DATA / "messy" / name, rules=[DATA / "messy/rules"])
    assert len(caught) == ("warn" in expected)
    assert (loaded.rule.name, loaded.generation) == (expected["rule"], expected.get("generation", 0))
    assert normalised(cells_of(loaded)) == as_cells(expected["cells"])
    assert list(loaded.bbox[:2]) == expected.get("top_left", list(loaded.bbox[:2]))
    if "after_1_absolute" in expected:
        assert cells_of(loaded.advanced(1)) == as_cells(expected["after_1_absolute"])


BAD = {
    "mc_cut_at_line_end.mc": "line 6: the last node is not a root",
    "mc_forward_reference.mc": "line 4: refers to node 3 before it is defined",
    "mc_child_wrong_level.mc": "line 4: a node of level 6 has a child of level 3",
    "mc_state_too_high.mc": "line 3: there is a cell in state 9, but WireWorld has states 0..3",
    "state_too_high.rle": "line 2: there is a cell in state 5, but /2/3 has states 0..2",
    "run_1e18.rle": "line 2: a run of live cells is longer than the limit",
    "cut_after_count.rle": "line 2: the data ends inside a run count",
    "unknown_rule.rle": "line 1: rule 'NoSuchRule' not found: it is not built in, and its file was looked for in",
    "rule_count_9.rle": "line 1: rule B39/S23: neighbour count 9 is above 8",
    "outside_grid.rle": "the pattern is 10 wide, but the torus is 4 wide",
    "cut.rle.gz": "the gzip data ends early",
    "cut.zip": "the zip is damaged or cut short",
    "xml_entities.rle": "this is XML that declares entities, not a pattern",
    "empty.rle": "the file is empty",
    "life106_bad_pair.lif": "line 4: expected two integers",
}


@pytest.mark.parametrize(
    "name", [n for n in json.loads((DATA / "bad/expected.json").read_text()) if not n.endswith(".rule")]
)
def test_bad_files(name):
    with pytest.raises(quadrat.QuadratError, match=re.escape(f"{name}: {BAD[name]}")):
        quadrat.load(DATA / "bad" / name)


@pytest.mark.parametrize(
    "content",
    [
        "x = 3, y = 3, rule = B36/S23 bo$2bo$3o!",
        "Code: Select all x = 3, y = 3, rule = B36/S23\nbo$2bo$3o!",
        "Look what I found!\n\nCode: Select all\nx=3,y=3,rule=b36s23\nbo$2bo$3o!\nNice, eh? $5!",
        "> x = 3, y = 3, rule = B36/S23\n> bo$2bo$\n> 3o!\n",
        "```rle\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!\n```\n",
        "x = 3 y = 3 rule = B36 / S23\rbo$2bo$3o!\r\x1a",
        "x\xa0=\xa03,\xa0y\xa0=\xa03,\xa0rule\xa0=\xa0B36/S23\nbo$2b\u200bo$3o!",
        "X = 3, Y = 3, RULE = B36/S23\nBO$2BO$3O!",
        "#C x = 9, y = 9, rule = Seeds!\nx = 3, y = 3, rule = HighLife\nbo$\n#C wow!\n2bo$3o!",
        "x = 3, y = 3, rule = B36/S23\nbo$2bo$3o!".encode("utf-16-be"),
        "!Rule: B36/S23\n. O .\n. . O\nO O O",
        "!Rule: B36/S23\n O\n  O\nOOO\n",
        "#R 23/36\n#P 0 0\n.*\n2.*\n3*\n",
        "#R 23/36\n1,0\n2,1\n0,2\n1,2\n2,2\n",
        "#MCell 4.20\n#GAME Life\n#RULE 23/36\n#L .A$..A$3\n#L A\n",
        "[M2]\n#R B36/S23\n1 0 1 0 0\n1 0 0 1 0\n1 1 1 0 0\n1 1 0 0 0\n2 1 2 3 4\n",
        gzip.compress(zipped({"a.txt": "Read me.", "b/c.gz": gzip.compress(b"#r 23/36\nbo$2bo$3o!")})),
    ],
)
def test_more_ways_to_save_a_glider(file, content):
    loaded = quadrat.load(file(content))
    assert (normalised(cells_of(loaded)), loaded.rule.name) == (GLIDER, "B36/S23")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Dear Bob,\nhello.\n", "no pattern format"),
        ("Bob!\n", "no pattern format"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary data"),
        ("<html><body>bo$2bo$3o!</body></html>", "XML or HTML"),
        ("#N Nothing\n", "only comments"),
        ("@RULE A\n@TABLE\nn_states:2\n", "this is a rule"),
        (HEADER + "bo$2bo$\n3o?!", "line 3: unexpected '?'"),
        (HEADER + "0o!", "run count is 0"),
        (HEADER + f"{10**19}bo!", "across, which is the limit"),
        (HEADER + "9999999o$" * 100 + "!", "macrocell suits"),
        ("x = 3, y = 3, rule: B36/S23\no!", "expected a number after y"),
        ("#CXRLE Pos=1.5,2\n" + HEADER + "o!", "expected Pos=X,Y"),
        ("#CXRLE Pos=9,0\nx = 1, y = 1, rule = Life:T4,4\no!", "outside the torus"),
        (".O.\n..Q\n", "line 2: unexpected 'Q'"),
        (".O.\n. .O\n", "a space among dots"),
        ("..O\n#.#\n", "# begins a comment"),
        ("[M2]\n.........*$\n", "larger than 8 by 8"),
        ("[M2]\n*$\n4 1 0 0", "line 3: a node is a level"),
        ("[M2]\n99999999 0 0 0 0\n", "above the limit"),
        ("#MCell 4.0\n#GAME Weighted Life\n#RULE NW1\n#L A", "'Weighted Life' family"),
        ("xs4_3", "says that it has 4 cells, but it has 2"),
        ("xs4_0_33", "doesn't hold its rule"),
        ("yl144_1_16_afb5f3db909e60548f086e22ee3353ac", "holds no cells"),
        (
            gzip.compress(gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"o!"))))),
            "nested more than 4",
        ),
        (zipped({"a.txt": "Hello."}), "holds no pattern"),
        (zipped({"a.rle": HEADER + "3?!"}), "pattern!a.rle: line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_more_bad_files(file, content, cause):
    with pytest.raises(quadrat.QuadratError, match=re.escape(cause)):
        quadrat.load(file(content))


@pytest.mark.slow
def test_a_decompression_bomb_is_refused(file):
    with pytest.raises(quadrat.QuadratError, match="more than 256M"):
        quadrat.load(file(gzip.compress(bytes(1 << 24)) * (files.MAX_TEXT_BYTES // (1 << 24) + 1)))


def test_sparse_cells_need_no_dense_box():
    far = 10**17
    assert cells_of(quadrat.load(f"o{far}bo{far}$o!")) == {(0, 0): 1, (far + 1, 0): 1, (0, far): 1}


DRIFT = (DATA / "messy/rules/DriftEast.rule").read_text()
DRIFTER = "#CXRLE Pos=5,0\nx = 1, y = 1, rule = DriftEast\nB!\n"


@pytest.mark.parametrize(
    "content",
    [DRIFTER + DRIFT, DRIFT + "\n" + DRIFTER, zipped({"a/p.rle": DRIFTER, "rules/DriftEast.rule": DRIFT})],
    ids=["after", "before", "zip"],
)
def test_rules_that_come_with_the_pattern(file, content):
    assert cells_of(quadrat.load(file(content)).advanced(3)) == {(8, 0): 2}


@pytest.mark.parametrize(
    "content",
    [
        f"#N One\n{HEADER}3o!\n#C About one.\n\n#N Two\n{HEADER}2o$2o!\n#N Three\n{HEADER}bo$2bo$3o!",
        "#N One\n3o!\n#N Two\n2o$\n2o!\n#N Three\nbo$2bo$3o! and so on\n",
        "!Name: One\nOOO\n\n!Name: Two\nOO\nOO\n!Name: Three\n.O\n..O\nOOO",
        "xp2_7 One\nxs4_33 Two\nxq4_153 Three\n",
        zipped({"1.rle": "#N One\n3o!", "2.cells": "!Name: Two\nOO\nOO", "3.txt": "xq4_153 Three"}),
    ],
    ids=["rle", "bare", "plaintext", "apgcodes", "zip"],
)
def test_collections(file, content):
    path = file(content)
    assert [(p.name, p.population) for p in quadrat.load_all(path)] == [("One", 3), ("Two", 4), ("Three", 5)]
    assert quadrat.load(f"{path}#2").name == "Two"
    with pytest.warns(quadrat.QuadratWarning, match="holds 3 patterns"):
        assert quadrat.load(path).name == "One"
    with pytest.raises(quadrat.QuadratError, match="no pattern 4; it holds 3"):
        quadrat.load(f"{path}#4")


def test_a_timeline_gives_its_first_frame(file):
    text = "[M2]\n#G 8\n#FRAMES 2 6 2^1\n*$\n4 1 0 0 0\n#FRAME 0 2\n**$\n4 3 0 0 0\n#FRAME 1 4\n"
    with pytest.warns(quadrat.QuadratWarning, match="timeline"):
        loaded = quadrat.load(file(text))
    assert (cells_of(loaded), loaded.generation) == ({(-8, -7): 1}, 6)


@pytest.mark.parametrize(
    ("line", "author", "year"),
    [
        ("Bill Gosper, 1971", "Bill Gosper", 1971),
        ("JHC group 1970", "JHC group", 1970),
        ("Jeremy Tan, 19 March 2019", "Jeremy Tan, 19 March 2019", 2019),
        ("Goldtiger997", "Goldtiger997", None),
        ("1970", None, 1970),
    ],
)
def test_credits(line, author, year):
    loaded = quadrat.load(f"#O {line}\no!")
    assert (loaded.author, loaded.year) == (author, year)


def test_a_file_wins_over_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "glider").write_text("3o!")
    assert (quadrat.load("glider").population, quadrat.load("Glider").population) == (3, 5)


def test_well_known_patterns_have_their_published_codes():
    codes = {row["name"].lower(): row["apgcode"] for row in rows("apgcodes.csv") if row["rule"] == "B3/S23"}
    listed = [name for name, (title, *_) in PATTERNS.items() if title.lower() in codes]
    assert len(listed) > 10
    for name in listed:
        assert quadrat.dumps(quadrat.load(name), format="apgcode").strip() == codes[PATTERNS[name][0].lower()]


@pytest.mark.filterwarnings("ignore::quadrat.errors.QuadratWarning")
@pytest.mark.parametrize("row", rows("apgcodes.csv"), ids=lambda row: row["apgcode"][:30])
def test_apgcodes(row):
    original = quadrat.load(row["rle"], rule=row["rule"])
    assert normalised(cells_of(original)) == normalised(decode_rle(row["rle"]))
    assert quadrat.dumps(original, format="apgcode").strip() == row["apgcode"]
    assert quadrat.dumps(quadrat.load(row["apgcode"], rule=row["rule"]), format="apgcode").strip() == row["apgcode"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::quadrat.errors.QuadratWarning")
def test_mutated_files_give_a_pattern_or_an_error(file):
    gun = quadrat.load("gosper-gun").described(comments="A comment")
    samples = [path.read_bytes() for path in sorted((DATA / "messy").glob("[0-9]*"))]
    samples += [quadrat.dumps(gun, format=name).encode() for name in ("mc", "cellarray", "xml", "life105")] * 4
    samples += [b"xp3_co9nas0san9oczgoldlo0oldlogz1047210127401", (DRIFTER + DRIFT).encode()] * 3
    pieces = [
        b"",
        b"9" * 25,
        b"-",
        b"\n",
        b"\xff",
        b"\0",
        *(bytes([byte]) for byte in b'0139$!#*.,=(){}<>" pyzoAX'),
    ]
    draw, outcomes = random.Random(0), set()
    for _ in range(3000):
        data = bytearray(draw.choice(samples))
        for _ in range(draw.randrange(1, 4)):
            start = draw.randrange(len(data) + 1)
            data[start : start + draw.choice([0, 1, 1, 2, 999])] = draw.choice(pieces)
        try:
            outcomes.add(quadrat.load(file(bytes(data))).population >= 0)
        except quadrat.QuadratError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
