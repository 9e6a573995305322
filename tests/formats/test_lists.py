"""Censuses, lists of names, and lists of ships."""

import pickle

import pytest
from oracles import DATA, cells_of

import quadrat
from quadrat.errors import FormatError, StateError
from quadrat.formats import lists
from quadrat.formats.census_names import census_of
from quadrat.formats.credits import Credit, credit_of
from quadrat.formats.detect import read_text
from quadrat.formats.source import Source

REPORTED = DATA / "reported"
LOG = """testing
@VERSION v5.1-ll2.3
@MD5 b3a1c1
@ROOT k_b36s2-C4
@RULE b36s23
@SYMMETRY D2_+1
@NUM_SOUPS 10
@NUM_OBJECTS 1235767

@CENSUS TABLE
xs4_33 1234567
xp2_7 1200

@SAMPLE_SOUPIDS
xs4_33 0 1 2
xp2_7 4
"""


def read(text):
    assert lists.is_list(text)
    return [(row.code, row.name, row.fault or row.occurrences) for row in lists.rows(text)]


@pytest.mark.parametrize(
    "text",
    [
        '"apgcode","occurrences"\n"xs4_33","1234567"\n"xp2_7","1200"\n',
        '"xs4_33","1234567"\n"xp2_7","1200"',
        'APGCODE , Occurrences \n xs4_33 , "1,234,567"\nxp2_7,1200.0\n,\n,\n',
        "apgcode,occurrences\nxs4_33,1,234,567\nxp2_7,1,200\n",
        "apgcode,occurrences,note\nxs4_33,1234567,checked\nxp2_7,1200,\n",
        'note,count,code\n"two\nlines",1234567,xs4_33\n,1200,xp2_7\n',
        "Number,Object,Total occurrences,Share\n1,xs4_33,1234567,0.9\n2,xp2_7,1200,0.1\n",
        "sep=;\nMy census, March\n\nOccurrences;Apgcode\n1.234.567;xs4_33\n;\n1.200;xp2_7\n1.235.767;Total\n",
        "apgcode;count\nxs4_33;1 234 567,00\nxp2_7;1'200\n",
        "apgcode\toccurrences\nxs4_33\t1,234,567\nxp2_7\t1.200E+03\n",
        "Title,\n,\nDetails,Values\napgcode,occurrences,\nxs4_33,1234567,\nxp2_7,1200,\nTotal,1235767,\n",
        "```csv\napgcode,occurrences\nxs4_33,1234567\napgcode,occurrences\nxp2_7,1200\n```\n",
        "| apgcode | count |\n|---|--:|\n| xs4_33 | 1,234,567 |\n| xp2_7 | 1200 |\n",
        "My census\nxs4_33,1234567,checked\nxp2_7,1200,rare\n",
        "1234567;xs4_33\n1200;xp2_7\n",
        "0,xs4_33,1234567\n1,xp2_7,1200\n",
        "xs4_33 1234567\nxp2_7   1200\n",
        "xs4_33,１２３４５６７\nxp2_7,１２００\n",
        "1234567 xs4_33\n   1200 xp2_7\n",
        LOG,
    ],
)
def test_a_census_however_it_was_saved(text):
    assert read(text) == [("xs4_33", None, 1234567), ("xp2_7", None, 1200)]


@pytest.mark.parametrize(
    "text",
    [
        "xs4_33 Block\nxs14_j5s246z11 Amoeba 5,4,4\nxp5_7 101\nxs18_69ir2qr 18.283\n",
        'xs4_33,Block\nxs14_j5s246z11,"Amoeba 5,4,4"\nxp5_7,101\nxs18_69ir2qr,18.283\n',
        "xs4_33,Block\nxs14_j5s246z11,Amoeba 5,4,4\nxp5_7 101\nxs18_69ir2qr,18.283\n",
        "Block\txs4_33\nAmoeba 5,4,4\txs14_j5s246z11\n101\txp5_7\n18.283\txs18_69ir2qr\n",
        'Names\n\nName;Year;apgcode\n\x1b[1mBlock\x1b[0m\0;1970;xs4_33\n"Amoeba\n5,4,4";;xs14_j5s246z11\n'
        "101;1994;xp5_7\n18.283;;xs18_69ir2qr\n",
        'apgcode,name\nxs4_33,"Block\nxs14_j5s246z11,"Amoeba 5,4,4"\nxp5_7,101\nxs18_69ir2qr,18.283\n',
    ],
)
def test_names_however_they_were_saved(text):
    names = {"xs4_33": "Block", "xs14_j5s246z11": "Amoeba 5,4,4", "xp5_7": "101", "xs18_69ir2qr": "18.283"}
    assert read(text) == [(code, name, None) for code, name in names.items()]


def test_the_reported_censuses():
    def counts(name):
        return [row[1:] for row in read((REPORTED / name).read_text())]

    rounded = "the count 3.09E+12 has been rounded; save the column as whole numbers"
    assert counts("census_excel_numbers.csv") == [(None, 1200), (None, rounded)]
    assert counts("census_extra_column.csv") == [(None, 1234567), (None, 12)]
    assert counts("census_semicolons.csv") == [(None, 1200), (None, 35)]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("xs4_33,", "no count"),
        ("xs4_33,#REF!", "not a whole number"),
        ("xs4_33,12.5", "not a whole number"),
        ("xs4_33,-3", "not a whole number"),
        ("xs4_33,12,34", "not a whole number"),
        ("xs4_33,1.25E+01", "not a whole number"),
        ("xs4_33,2.000", "could be 2 or 2000"),
        ("block,7", "'block' is not an apgcode"),
        (",7", "no apgcode"),
    ],
)
def test_a_faulty_row_has_its_line_and_reason(row, reason):
    bad, good = lists.rows(f"# A comment\napgcode,occurrences\n{row}\n\nxp2_7,3\n")
    assert (bad.line, bad.occurrences, bad.name, reason in bad.fault) == (3, None, None, True)
    assert good == lists.Row(5, "xp2_7", occurrences=3)


def test_columns_of_rules_and_symmetries():
    (row,) = lists.rows("rule,symmetry,apgcode,name,count\nB36/S23,D8_1,xs4_33,Block,5\n")
    assert row == lists.Row(2, "xs4_33/B36/S23", "Block", 5, symmetry="D8_1")


def test_other_numbers_are_not_taken_for_counts():
    with pytest.warns(quadrat.QuadratWarning, match="only the apgcodes were read, not 'cost'"):
        assert read("apgcode,cost\nxs4_33,2\n") == [("xs4_33", None, None)]
    with pytest.raises(FormatError, match="several columns hold numbers"):
        read("xs4_33,1200,4\nxp2_7,35,3\n")
    with pytest.raises(FormatError, match="no rows"):
        read("apgcode,occurrences\n")


@pytest.mark.parametrize(
    "text",
    [
        "#C xq4_153\nx = 3, y = 3\nbo$2bo$3o!",
        "xq4_153 is this:\nx = 3, y = 3\nbo$2bo$3o!",
        "Is this known?\nxq4_153\nThanks.",
        "Pattern\n.O.\n..O\nOOO\n",
        "5, B36/S23, 1, 1, 4, bo$2bo$3o!",
        "",
    ],
)
def test_what_is_no_list(text):
    assert not lists.is_list(text)


@pytest.mark.parametrize(
    ("name", "rule", "symmetry"),
    [
        ("b36s23-C1.csv", "b36s23", "C1"),
        ("b3s2-i34q-C1.csv", "b3s2-i34q", "C1"),
        ("b2-as12_D4_+4.txt", "b2-as12", "D4_+4"),
        ("b3s2-C1.csv", "b3s2", "C1"),
        ("b3s23-a4-c6.csv", "b3s23-a4-c6", None),
        ("g3b2s-C1.csv", "g3b2s", "C1"),
        ("b2s34h-C1.csv", "b2s34h", "C1"),
        ("b2sh-D12.csv", "b2sh", "D12"),
        ("b3s23-iC1.csv", "b3s23", "iC1"),
        ("b3s23-D2_+1_gO1s0.csv", "b3s23", "D2_+1_gO1s0"),
        ("b3s23_D2_%2B1.csv.gz", "b3s23", "D2_+1"),
        ("census-b3s23-C1-sample.csv", "b3s23", "C1"),
        ("B36_S23 8x32 (1).CSV", "B36_S23", "8x32"),
        ("B36-S23_C2_4_2024.csv", "B36/S23", "C2_4"),
        ("b36s23-c1.csv", "b36s23", "C1"),
        ("b36s23-new.csv", "b36s23", None),
        ("b36s23-march.csv", "b36s23", None),
        ("b3s23-ikpx2_stdin.csv", "b3s23", "ikpx2_stdin"),
        ("r2b7t8s6t9-C1.csv", "r2b7t8s6t9", "C1"),
        ("highlife.csv", "highlife", None),
        ("census-seeds.csv", "seeds", None),
        ("ETPCA-0347-C1.csv", "ETPCA-0347", "C1"),
        ("census-C1.csv", None, "C1"),
        ("seeds.csv", None, None),
        ("names.txt", None, None),
        ("boats.csv", None, None),
    ],
)
def test_the_rule_and_symmetry_in_a_name(name, rule, symmetry):
    assert census_of(name) == (rule, symmetry)


@pytest.mark.parametrize("name", ["b39s23-C1.csv", "b3s2-z4q-C1.csv", "b36z23.csv", "xnosuchrule-C1.csv"])
def test_a_name_that_cannot_be_read_is_not_life(name):
    with pytest.raises(quadrat.QuadratError):
        quadrat.load_rule(census_of(name)[0] or "Life")


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        (LOG, ("b36s23", "D2_+1")),
        ("Rule,HighLife\nSymmetry,C2_1\napgcode,occurrences\nxs4_33,1\n", ("HighLife", "C2_1")),
        ("# rule: B36/S23\nxs4_33,1\n", ("B36/S23", None)),
        ("Census of B36/S23, D8_1\napgcode,occurrences\nxs4_33,1\n", ("B36/S23", "D8_1")),
        ("# https://catagolue.hatsya.com/textcensus/g3b2s/C1\nxs4_33,1\n", ("g3b2s", "C1")),
        ("Figures from cell B2 to C4\napgcode,occurrences\nxs4_33,1\n", (None, None)),
        ("rule,apgcode,count\nB36/S23,xs4_33,1\n", (None, None)),
    ],
)
def test_the_rule_and_symmetry_in_a_text(text, stated):
    assert lists.census_in(text) == stated


def test_catagolues_files(shared):
    folder = shared / "public/catagolue"
    census = (folder / "census-b3s23-C1-sample.csv").read_text()
    assert read(census) == [(line.split('"')[1], None, int(line.split('"')[3])) for line in census.split()]
    names = (folder / "names.txt").read_text()
    assert read(names) == [(*line.strip().split(None, 1), None) for line in names.splitlines()]


def test_a_census_is_written_as_catagolue_writes_it():
    text = "".join(lists.census_text([("xp2_7", 3), ("zz_LINEAR", 3), ("xs4_33", 2**63)]))
    assert text == '"apgcode","occurrences"\n"xs4_33","9223372036854775808"\n"xp2_7","3"\n"zz_LINEAR","3"\n'
    assert read(text) == [("xs4_33", None, 2**63), ("xp2_7", None, 3), ("zz_LINEAR", None, 3)]
    with pytest.raises(FormatError, match="not an apgcode"):
        list(lists.census_text([('=1+1"', 1)]))


def test_a_5s_list():
    ships = list(quadrat.load_all(REPORTED / "ships.sss"))
    assert [(ship.rule.name, ship.population) for ship in ships] == [("B36/S23", 5), ("B38/S23", 9)]
    assert cells_of(ships[0]) == {(1, 0): 1, (2, 1): 1, (0, 2): 1, (1, 2): 1, (2, 2): 1}


def test_eppsteins_database():
    ship = quadrat.load(REPORTED / "gliders-db.txt")
    assert (ship.name, ship.author, ship.year) == ("Sample flyer", "Sample Author", 2001)
    assert (ship.rule.name, ship.population) == ("B3/S23", 5)
    nameless = quadrat.load("A title\n::/2/3:02345678/2345678/3:1:0:1:2:2:BA$BA!\n")
    assert (nameless.name, nameless.author, nameless.rule.states, nameless.population) == (None, None, 3, 4)


def test_a_ship_as_plain_data():
    (reading,) = read_text((REPORTED / "gliders-db.txt").read_text(), Source("db"))
    ship = pickle.loads(pickle.dumps(reading)).ship()
    assert (ship.runs, ship.rule.name, ship.period) == ("bo$2bo$3o!", "B3/S23", 4)
    assert credit_of(ship.notes) == Credit(("Sample flyer",), "Sample Author", 2001)


def test_a_faulty_ship_has_its_line():
    ships = quadrat.load_all("# Ships\n5, B3/S23, 1, 1, 4, bo$2bo$3o!\n5, B3/S23, 1, 4, bo$2bo$3o!\n")
    assert next(ships).population == 5
    with pytest.raises(FormatError, match="line 3: expected a ship"):
        next(ships)


@pytest.mark.parametrize("text", ["x = 1, y = 1\nB!", "xs4_0_33", "[M2]\n1 0 0 0 2\n", "#MCell 4\n#L B\n"])
def test_a_state_too_high_has_its_own_error(text):
    with pytest.raises(StateError) as caught:
        quadrat.load(text)
    assert caught.value.option == "rule"
