"""Groups, records, dates, comparisons, discoverers, tables and views, each against plain Python."""

import csv
import io
import math
import time
from collections import defaultdict
from datetime import UTC, date, datetime

import pytest
from catalogs import block_pair, block_pairs, empty_catalog, exported
from oracles import answer, command, sql

from quadrat import QuadratError, load
from quadrat.properties import frequency


def _value(entry, field):
    return frequency(entry.occurrences) if field == "occurrences" else getattr(entry, field)


@pytest.mark.slow
@pytest.mark.parametrize("sort", [None, "-heat,name", "name", "-occurrences", "cost,-id"])
def test_groups_agree_with_grouping_a_sorted_list(catalog, sort):
    entries = catalog.query(sort=sort, population="..12")
    for field in catalog.GROUPS:
        members = defaultdict(list)
        for entry in entries:
            members[_value(entry, field)].append(entry)
        if len(members) < 100:
            found = catalog.query(group_by=field, sort=sort, population="..12")
            expected = {value: (len(some), some[0]) for value, some in members.items()}
            assert {group.value: (group.count, group.first) for group in found} == expected, field


def test_groups_come_by_value_or_by_size(catalog):
    periods = [group.value for group in catalog.query(group_by="period", rule="Life")]
    assert periods == [*sorted(periods[:-1]), None]
    assert [group.value for group in catalog.query(group_by="period", rule="Life", limit=2, offset=1)] == [2, 3]
    speeds = [group.value.split()[0] for group in catalog.query(group_by="speed", rule="Life", kind="spaceship")]
    assert speeds == ["c/10", "c/7", "c/4", "c/3", "c/2"]
    counts = [group.count for group in catalog.query(group_by="kind", sort="-count")]
    assert counts == sorted(counts, reverse=True) and sum(counts) == catalog.count()
    for field, message in [("source", "several values"), ("perod", "did you mean period")]:
        with pytest.raises(QuadratError, match=message):
            catalog.query(group_by=field)


@pytest.mark.slow
def test_records_leave_out_constellations_and_show_the_gaps(tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        for name in ("blinker", "toad", "pulsar", "pentadecathlon", "lwss", "mwss", "glider", "gosper-gun"):
            catalog.add(load(name))
        assert catalog.add(load("pulsar") | load("blinker").shifted(30, 0)).period == 6
        found = catalog.records("23/3")
        assert [(each.value, each.count, each.first.name) for each in found.oscillators[:2]] == [
            (2, 2, "Blinker"),
            (3, 1, "Pulsar"),
        ]
        assert [each.first.population for each in found.spaceships] == [5, 9] and found.guns[0].value == 30
        assert found.gaps == ((4, 14),) and catalog.records("HighLife").oscillators == ()


@pytest.mark.slow
def test_what_has_no_recipe(catalog):
    expected = [entry for entry in catalog.query() if entry.cost is None]
    assert catalog.query(cost="None") == expected and catalog.query(cost="none", limit=9) == expected[:9]
    assert catalog.count(cost=["none", 2]) == len(expected) + catalog.count(cost=2)
    assert [catalog.named(name).cost_proved for name in ("block", "pulsar", "lidka")] == [True, False, False]


@pytest.fixture
def in_tokyo(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def test_what_is_new(catalog, tmp_path, in_tokyo):
    before = datetime.now(UTC).replace(microsecond=0)
    catalog.import_files(block_pairs(tmp_path / "a.rle", range(3)), workers=1)
    new = catalog.query(added="yesterday..", sort="id")
    assert len(new) == 3 == catalog.count() - catalog.count(added="none") and catalog.named("block").added is None
    assert datetime.fromisoformat(new[0].added) >= before and '"added"' not in exported(catalog, added="2000..")
    # In Tokyo these are the last second of November, and the first and last of December.
    times = ["2020-11-30T14:59:59Z", "2020-11-30T15:00:00Z", "2020-12-31T14:59:59Z"]
    sql(catalog.path, *(f"UPDATE objects SET added = '{t}' WHERE id = {e.id}" for t, e in zip(times, new, strict=True)))
    assert catalog.edit(new[0], name="Edited").added == times[0]
    for asked, places in [
        ("2020-12-01..", [1, 2]),
        ("..2020/11/30", [0]),
        ("2020-12", [1, 2]),
        ("2020", [0, 1, 2]),
        ("20201201", [1]),
        (date(2020, 12, 31), [2]),
        ("2020-11-30T15:00Z..2020-12-02 09:00", [1]),
    ]:
        assert [entry.added for entry in catalog.query(added=asked, sort="added")] == [times[n] for n in places], asked
    days = [group.value for group in catalog.query(group_by="added")]
    assert days == ["2020-11-30", "2020-12-01", "2020-12-31", None]
    for asked, message in [("01/12/2020", "a date"), ("2020-13", "a date"), ("2021..2020", "backwards")]:
        with pytest.raises(QuadratError, match=message):
            catalog.query(added=asked)


def _import_census(catalog, path, source, counts):
    path.write_text("".join(f'"{code}","{count}"\n' for code, count in counts.items()))
    catalog.import_files(path, source=source, workers=1)


def test_two_censuses_are_compared_by_shares(catalog, tmp_path):
    _import_census(catalog, tmp_path / "b3s23-C1.csv", "mine", {"xs4_33": 60, "xp2_7": 39, "xs4_252": 1})
    theirs = {"xs4_33": 3 * 10**15, "xp2_7": 6 * 10**15, "xs6_696": 10**15}
    _import_census(catalog, tmp_path / "b3s23-C1.csv", "theirs", theirs)
    for source in ("mine", "theirs"):
        _import_census(catalog, tmp_path / "b3s23-C2_1.csv", source, {"xs4_33": 5})
    found = {each.name: each for each in catalog.compare("mine", "theirs")}
    assert list(found) == ["Tub", "Block", "Beehive", "Blinker"]
    block = found["Block"]
    assert (block.counts, block.ratio, block.error) == ((60, 3 * 10**15), 2, pytest.approx(2 / math.sqrt(60)))
    # Against a census this large, the statistic is Poisson's deviance from the 30 blocks that were to be expected.
    assert block.deviation == pytest.approx(math.sqrt(2 * (60 * math.log(2) - 30)))
    assert (found["Beehive"].ratio, found["Beehive"].deviation) == (0, pytest.approx(-math.sqrt(20)))
    assert found["Tub"].ratio is found["Tub"].error is None
    assert [each.counts for each in catalog.compare("mine", "THEIRS", soups="c2_1", rule="Life")] == [(5, 5)]
    for sources, options, message in [
        (("mine", "nobody"), {}, "the catalog has mine, starter census, theirs"),
        (("mine", "s"), {}, "may mean any of"),
        (("mine", "mine"), {}, "both sources"),
        (("mine", "theirs"), {"rule": "HighLife"}, "in common: B3/S23, C1; B3/S23, C2_1"),
    ]:
        with pytest.raises(QuadratError, match=message):
            catalog.compare(*sources, **options)
    asked = "catalog", "compare", "mine", "theirs", "--catalog", catalog.path
    assert answer(*asked)[1].items() >= {"apgcode": "xs4_33", "counts": [60, 3 * 10**15], "ratio": 2}.items()
    assert "2.00 +- 0.26" in command(*asked).stdout


def _credited(catalog, number, author):
    return catalog.add(load(block_pair(number)).described(author=author))


@pytest.mark.parametrize(
    ("author", "discoverer", "year"),
    [
        ("DRH", "Dean Hickerson", None),
        ("DRH/89", "Dean Hickerson", 1989),
        ("DJB#46 1973", "David Buckingham", 1973),
        ("RWG & Scott Kim", "Bill Gosper & Scott Kim", None),
        ("JHC group 1970", "JHC group", 1970),
        ("Goldtiger997, wwei23", "Goldtiger997, wwei23", None),
        ("Rhombic2009", "Rhombic2009", None),
        ("AFTER-PC", "AFTER-PC", None),
    ],
)
def test_a_discoverer_has_one_name(catalog, author, discoverer, year):
    entry = _credited(catalog, 0, author)
    assert (entry.discoverer, entry.year) == (discoverer, year) and author.startswith(entry.credit or entry.discoverer)
    assert entry in catalog.query(discoverer=author)


@pytest.mark.slow
def test_discoverers_are_merged_and_parted_with_nothing_lost(tmp_path):
    def counts(catalog):
        return {group.value: group.count for group in catalog.query(group_by="discoverer")}

    with empty_catalog(tmp_path / "a.db") as catalog, empty_catalog(tmp_path / "b.db") as other:
        for number, author in enumerate(["DRH/89", "Dean Hickerson", "D. Hickerson", "Ann and D. Hickerson", "CC"]):
            _credited(catalog, number, author)
        assert catalog.merge_discoverers("Dean Hickerson", "d hickerson") == 2
        assert catalog.merge_discoverers("Charles Corderman", ["CC"]) == 1
        assert _credited(catalog, 9, "D. Hickerson, 1994").credit == "D. Hickerson"
        assert counts(catalog) == {"Dean Hickerson": 4, "Ann and Dean Hickerson": 1, "Charles Corderman": 1}
        other.merge(catalog.path)
        assert other.merge_discoverers("Anne", "Ann") == 1 and counts(other)["Dean Hickerson"] == 4
        assert catalog.merge_discoverers("D. Hickerson") == 3 and counts(catalog)["D. Hickerson"] == 2
        assert (catalog.get(1).credit, catalog.get(3).credit) == ("DRH/89", None)
        edited = catalog.edit(1, discoverer="RTW (1980)", year=0)
        assert (edited.discoverer, edited.credit) == ("Robert Wainwright", "RTW (1980)")


def test_a_plain_table(catalog, tmp_path):
    catalog.edit(catalog.named("glider"), name="=1+1\x1b")
    asked = {"rule": "Life", "kind": "spaceship,methuselah", "population": 5, "sort": "id"}
    for name, options in [("a.csv", {"format": "table"}), ("a.tsv", {})]:
        catalog.export(tmp_path / name, **options, **asked)
        text = io.StringIO((tmp_path / name).read_text())
        glider, pentomino, *_ = csv.DictReader(text, delimiter="," if options else "\t")
        assert (glider["name"], glider["dx"], glider["occurrences"]) == ("'=1+1\\x1b", "1", "383003")
        assert "xq4_153:6" in pentomino["census"].split() and load(pentomino["rle"]).population == 5
    assert catalog.export(tmp_path / "all.csv") == catalog.count()
    assert (tmp_path / "all.csv").read_text().startswith("id,rule,kind,name,")


@pytest.mark.slow
def test_data_frames(catalog, tmp_path):
    pandas, _ = pytest.importorskip("pandas"), pytest.importorskip("polars")
    _import_census(catalog, tmp_path / "b3s23-C1.csv", "large", {"xs4_33": 2**53 + 1})
    found = catalog.query(rule="Life", sort="id")
    first, second = found.to_pandas(), found.to_polars()
    assert first.shape == second.shape == (len(found), len(found.columns()))
    assert first["occurrences"][0] == second["occurrences"][0] == 2**53 + 1 and first["lifespan"][0] is pandas.NA
    assert first["lifespan"].max() == second["lifespan"].max() == max(entry.lifespan or 0 for entry in found)
    nothing = catalog.query(rule="B1/S")
    assert list(nothing.to_pandas()) == nothing.to_polars().columns == list(found.columns())


VIEWS = {
    "entries": "id rule kind name apgcode period mod dx dy speed velocity population particles max_particles width "
    "height symmetry heat volatility strict_volatility rotor stator min_rule max_rule structure lifespan "
    "final_population colours colour_period shape shape_period discoverer credit year cost occurrences added rle",
    "entry_names": "entry_id name",
    "entry_origins": "entry_id source note",
    "entry_counts": "entry_id source symmetry seed soups count",
    "entry_steps": "entry_id input output gliders generations source",
}


def test_the_views_keep_their_columns(catalog):
    """Users' SQL relies on these. A release may add a column at the end, and change nothing else."""
    for view, columns in VIEWS.items():
        assert " ".join(row[1] for row in sql(catalog.path, f"PRAGMA table_info({view})")).startswith(columns)
    joined = "entries JOIN entry_names n ON n.entry_id = id JOIN entry_counts c ON c.entry_id = id"
    chosen = f"SELECT apgcode, dx, dy, velocity, count FROM {joined} WHERE n.name = 'FWSS' AND rule = 'B3/S23'"
    assert sql(catalog.path, chosen) == [("xq4_153", 1, -1, 0.25, 383003)]
    assert sql(catalog.path, "SELECT min(gliders) FROM entry_steps WHERE entry_id = 1 AND input = ''") == [(2,)]


def test_the_commands(catalog):
    where = "--catalog", catalog.path
    (group,) = answer("catalog", "query", "--group-by", "period", "--rule", "Life", "--period", 15, *where)
    assert (group["value"], group["count"], group["first"]["name"]) == (15, 1, "Pentadecathlon")
    assert "no oscillator of period 7, 9..13" in command("catalog", "records", *where).stdout
    assert answer("catalog", "merge-discoverers", "J. H. Conway", "John Conway", *where) == {"changed": 6}
