import re
import zipfile

import pytest
from oracles import DATA

import quadrat
from quadrat.formats.credits import Credit, credit_of
from quadrat.formats.source import NoteReader

WIKI = "#C https://conwaylife.com/wiki/"


def credit(heading):
    return credit_of(quadrat.load(f"{heading}\n3o!"))


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        (f"#N Eureka\n{WIKI}Pre-pulsar_shuttle", ("Eureka",)),
        (f"#N 31.4.rle\n{WIKI}31.4", ("31.4",)),
        (f"#N richsp16.rle\n{WIKI}Rich%27s_p16", ("Rich's p16",)),
        (f"#N p36glidergun.rle\n{WIKI}Period-36_glider_gun#History", ("Period-36 glider gun",)),
        ("#N byflops.cells\n#C (www.conwaylife.com/w/index.php?title=by_flops&oldid=3).", ("By flops",)),
        (
            f"#N p50honeyfarmhassler2.rle\n{WIKI}Honey_farm_hasslers",
            ("p50 honey farm hassler 2", "p50honeyfarmhassler2"),
        ),
        (f"#N glasses2.rle\n{WIKI}Glasses", ("Glasses 2", "glasses2")),
        (f"#N loafeater.rle\n{WIKI}Loaf", ("Loaf (loafeater)", "loafeater")),
        (f"#N sirrobineater.rle\n{WIKI}Sir_Robin\n#N Sir Robin eater", ("Sir Robin eater",)),
        (f"{WIKI}File:Bomber.png\n{WIKI}OCA:Bomber", ("Bomber",)),
        ("#N 19-4199.rle", ()),
    ],
)
def test_names(heading, names):
    assert credit(heading).names == names


@pytest.mark.parametrize(
    ("heading", "discoverer", "year"),
    [
        ("#O Bill Gosper, 1971", "Bill Gosper", 1971),
        ("#O Adam P. Goucher, February 10, 2019", "Adam P. Goucher", 2019),
        ("#O Martin Grant; March 2018", "Martin Grant", 2018),
        ("#O A. Name and B. Name, 3rd of May 2001", "A. Name and B. Name", 2001),
        ("#O A. Name (2019-04-27)", "A. Name", 2019),
        ("#O A. Name, a.name@example.org (12/6/91)", "A. Name", 1991),
        ("#O DJB#117 9/1/77", "DJB#117", 1977),
        ("#O DJB <=1976?", "DJB", 1976),
        ("#O MM, 9/19/14 (using JLS)", "MM (using JLS)", 2014),
        ('#O "GUYTU6J", February 10, 2020', "GUYTU6J", 2020),
        ("#O 2718281828, 17 October 2018", "2718281828", 2018),
        ("#O Goldtiger1997", "Goldtiger1997", None),
        ("#O May Smith", "May Smith", None),
        ("#O One Name, 16 August 2014\n#O Other Name, 4 November 2015", "One Name; Other Name", 2014),
        ("#O A database, Thu Feb 19 02:01:30 2015", "A database", None),
        ("#O Unknown", None, None),
        ("#O unknown, 1971", None, 1971),
        ("#O ?", None, None),
        ("#O Bill Gosper\n#C A period 4 oscillator found in April 1984.", "Bill Gosper", 1984),
        ("#O Bill Gosper, 1970\n#C An oscillator found in 1984.", "Bill Gosper", 1970),
        ("#C Discovered by One Name and Other Name on 4 February 2019,", "One Name and Other Name", 2019),
        ("#C Paul Callahan, October 1997", "Paul Callahan", 1997),
        ("#O Bill Gosper\n#C Paul Callahan, October 1997", "Bill Gosper", None),
        ("#C A gun based on a reaction found in 1998.", None, None),
    ],
)
def test_discoverers_and_years(heading, discoverer, year):
    assert credit(heading) == Credit((), discoverer, year)


def test_the_reported_files():
    assert credit_of(quadrat.load(DATA / "reported/name-is-filename.rle")).names == ("Sample hook",)
    both = quadrat.load_all(DATA / "reported/discoverer-unknown.rle")
    assert list(map(credit_of, both)) == [Credit((), None, None), Credit((), "Sample Author", 2001)]


@pytest.mark.slow
def test_lifewiki_keeps_its_names_and_authors(shared):
    named = 0
    with zipfile.ZipFile(shared / "public/lifewiki-2024.zip") as archive:
        entries = archive.namelist()
        for entry in entries:
            lines = archive.read(entry).decode(errors="replace").splitlines()
            heading = [line for line in lines if line.startswith(("#N", "#O", "#C "))]
            notes = NoteReader()
            for line in heading:
                notes.tagged(line)
            found = credit_of(notes.notes().tidied())
            named += bool(found.names)
            for line in heading:
                first_word = re.match(r"#O\W+(\w+)", line)
                if first_word and first_word[1] != "Unknown":
                    assert first_word[1] in found.discoverer, entry
    assert len(entries) == 4423 and named >= 0.95 * len(entries)
