"""Every parser of patterns and lists gives a result or a QuadratError for a damaged file, and nothing else."""

import gzip
import io
import random
import zipfile

import pytest
from oracles import DATA

import quadrat
from quadrat import files
from quadrat.formats import census_names, lexicon, lifelab, lists
from quadrat.formats.containers import read_data
from quadrat.formats.credits import credit_of
from quadrat.formats.source import Source

pytestmark = pytest.mark.filterwarnings("ignore::quadrat.errors.QuadratWarning")

ROUNDS = 150
PIECES = [
    *(b"", b"9" * 25, b"9" * 5000, b"\n\n", b"\xff", b"\xc2\xb2", b"\xd9\xa3", b"\0", b"\x1b[1m", b"\xef\xbb\xbf"),
    *(b"x = ", b"#P ", b"@RULE ", b"[[ ", b"xs", b":T4,4", b"%"),
    *(bytes([byte]) for byte in b"0139$!#*.,;:/|=(){}<>\"'-_@ \t\n\rpyzoOAXE"),
]


def reported(name):
    return (DATA / "reported" / name).read_bytes()


def zipped():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a/b.rle"), "x = 3, y = 1\n3o!")
        archive.writestr(zipfile.ZipInfo("c.rle.gz"), gzip.compress(b"2o$2o!", mtime=0))
    return data.getvalue()


def patterns(data):
    """The rule is fixed, since each new one would have its kernel compiled."""
    source = Source("mutant", override=lambda _: quadrat.load_rule("Life"))
    return [credit_of(reading()) for reading in read_data(data, source)]


def with_rules(data):
    return [reading() for reading in read_data(data, Source("mutant"))]


def rows(data):
    text = files.decode(data)
    return lists.is_list(text), lists.census_in(text), list(lists.rows(text))


def terms(data):
    return [(term.credit, term.same_as, term.check()) for term in lexicon.terms(files.decode(data))]


SAMPLES = {
    "rle": (
        patterns,
        b"#CXRLE Pos=-1,2 Gen=3\n#N a.rle\n#O A. Name, 3 May 2001\nx = 3, y = 3, rule = B3/S23 (Life)\nbo$3o!",
    ),
    "bounded rle": (with_rules, b"#P 1 1\nx = 12, y = 3, rule = B3/S23:T8,8\n12o2$12o!\n#C [[ PASTE g 0 0 ]]"),
    "glued rle": (with_rules, reported("header-glued.rle") + b"x = 3, y = 3bo$2bo$3o!"),
    "credits": (patterns, reported("name-is-filename.rle") + reported("discoverer-unknown.rle")),
    "quoted post": (patterns, reported("quoted-post.txt")),
    "runs in prose": (patterns, b"In B36/S23: `bo$2b\no$3o!` and\n#r 23/3\n3o!\n"),
    "picture in prose": (patterns, b"Is this known?\n\n.O.\n..O\nOOO\n\nOr this?\n**\n**\n"),
    "apgcodes": (
        patterns,
        b"xq4_153 Glider\nSee xs4_33/b3s23 at catagolue.hatsya.com/object/xp2_7/b3s23\nxs8_33y033\n",
    ),
    "dblife": (patterns, b"! A glider\n2k1h@!\n.O\n2.O\n3O\n"),
    "plaintext": (patterns, b"!Name: A\n!Rule: B36/S23\n.O.\n..O\n!Name: B\nOOO\n"),
    "life 1.05": (patterns, b"#Life 1.05\n#D A\n#R 23/3\n#P -1 -1\n.*\n2.*\n#P 5 5\n***\n"),
    "life 1.06": (patterns, b"#Life 1.06\n#R 23/3\n0 -1\n1 0\n-1 1\n"),
    "mcell": (with_rules, b"#MCell 4.20\n#GAME Life\n#RULE 23/3\n#BOARD 9x9\n#WRAP 1\n#D A\n#L .A$..A$3\n#L A\n"),
    "macrocell": (patterns, b"[M2]\n#R B3/S23\n#G 5\n.*$..*$***$\n4 1 0 0 1\n5 2 0 2 0\n"),
    "cellarray": (patterns, b'CellArray1.0(Name="A b" TopLeft=-1,1 Size=3,3)\n{\ntruecells=(X1Y1,X2Y3)\n}\n'),
    "cellarray xml": (patterns, b'<CellArray size="3,3" discoveryear="1970"><truecells locations="X1Y1"/></CellArray>'),
    "5s": (patterns, reported("ships.sss")),
    "glider database": (patterns, reported("gliders-db.txt")),
    "zip": (patterns, zipped()),
    "gzip": (patterns, gzip.compress(b"x = 3, y = 1\n3o!", mtime=0)),
    "utf-16": (patterns, "#O José\nx = 3, y = 1\n3o!".encode("utf-16")),
    "census": (rows, reported("census_excel_numbers.csv")),
    "census with a title": (rows, reported("census_semicolons.csv")),
    "census with no header": (rows, b'1,"xs4_33","1,200"\n2,"xp2_7","35"\n'),
    "names": (rows, b'Name\tapgcode\trule\n"Long\nboat"\txs7_25ac\tB3/S23\nBlock\txs4_33\t\n'),
    "apgsearch log": (rows, b"@RULE b3s23\n@SYMMETRY C1\n\n@CENSUS TABLE\nxs4_33 12\nxp2_7 4\n\n@SAMPLE_SOUPIDS\n"),
    "census's name": (
        lambda data: quadrat.load_rule(census_names.census_of(files.decode(data))[0] or "Life"),
        b"b3s2-i34q-D2_+1.csv",
    ),
    "lifelab": (
        lambda data: lifelab.read(files.decode(data)),
        b"Oscillator\n000100000\n110011111\n50\n3\n3 3\n9\n4\n2\n1 1\n1 2\n",
    ),
}
LEXICON = (
    b'<p><a name=toad>:</a><b>toad</b> (p2) Found by Some One in 1970.<a href="lexpatt:">.OOO\nOOO.</a>'
    b"<p><a name=b>:</a><b>b</b> (stabilizes at time 12) <p><a name=c>:</a><b>c</b> = toad"
)


def mutants(sample, seed):
    draw = random.Random(seed)
    for _ in range(ROUNDS):
        data = bytearray(sample)
        for _ in range(draw.randrange(1, 4)):
            start, other = draw.randrange(len(data) + 1), draw.randrange(len(data) + 1)
            piece = draw.choice([draw.choice(PIECES), draw.choice(PIECES), data[other : other + 12]])
            data[start : start + draw.choice([0, 0, 1, 1, 2, 999])] = piece
        yield bytes(data)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_a_mutant_gives_a_result_or_an_error(name):
    parse, sample = SAMPLES[name]
    assert parse(sample)
    refused = 0
    for data in mutants(sample, name):
        try:
            parse(data)
        except quadrat.QuadratError:
            refused += 1
        except Exception as error:
            raise AssertionError(data[:2000]) from error
    assert refused


def test_a_mutant_of_the_lexicon_is_never_refused():
    assert len(terms(LEXICON)) == 3
    assert len({len(terms(data)) for data in mutants(LEXICON, 0)}) > 1
