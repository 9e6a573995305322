"""The files of apgsearch, CatForce, Catagolue and CAViewer."""

import pytest
from catalogs import empty_catalog, exported
from oracles import DATA

import quadrat
from quadrat import load, load_rule
from quadrat.formats.census_names import census_of

FAULTS = DATA / "faults"
FIRST, SECOND = ((FAULTS / f"haul-{name}.txt").read_text() for name in ("first", "second"))


def hauls(catalog, code="xs4_33"):
    (entry,) = catalog.query(apgcode=code)
    return [(each.source, each.seed, each.soups, each.count, each.samples) for each in entry.occurrences]


def imported(tmp_path, *texts, **options):
    paths = [tmp_path / f"log{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    catalog = empty_catalog(tmp_path / "a.db")
    assert not catalog.import_files(paths, workers=1, **options).skipped
    return catalog


@pytest.mark.parametrize(
    "texts", [(FIRST, SECOND), (FIRST + SECOND,), (f"testing\n{SECOND}testing\n{FIRST}", FIRST)], ids=range(3)
)
def test_each_seed_is_a_haul_of_the_users_own(tmp_path, texts):
    with imported(tmp_path, *texts) as catalog:
        assert hauls(catalog) == [("apgsearch", "k_first", 10, 70, (0, 3)), ("apgsearch", "k_second", 10, 50, (0, 3))]
        assert '"xs4_33","120"' in exported(catalog, format="census") and catalog.count(source="Catagolue") == 0


@pytest.mark.slow
def test_a_longer_run_of_a_seed_includes_the_shorter_until_it_is_undone(tmp_path):
    longer = FIRST.replace("SOUPS 10", "SOUPS 30").replace("33 70", "33 200").replace("33 0 3", "33 0 3 25")
    with imported(tmp_path, FIRST, source="mine") as catalog:
        (tmp_path / "longer.txt").write_text(longer)
        report = catalog.import_files(tmp_path / "longer.txt", source="mine", workers=1)
        assert hauls(catalog) == [("mine", "k_first", 30, 200, (0, 3, 25))]
        catalog.undo(report.id)
        assert hauls(catalog) == [("mine", "k_first", 10, 70, (0, 3))]


def test_logs_that_have_lost_their_seeds_are_still_added_up(tmp_path):
    first, second = FIRST.replace("@ROOT k_first\n", ""), SECOND.replace("@ROOT k_second\n", "")
    with imported(tmp_path, first, second, first) as catalog:
        assert sorted(haul[3:] for haul in hauls(catalog)) == [(50, ()), (70, ())]


def test_the_colourings_of_one_object_share_their_samples(tmp_path):
    log = (
        "@ROOT k\n@RULE xquadlife\n@CENSUS TABLE\nxs4_33 5\nxs4_0_33 2\n@SAMPLE_SOUPIDS\nxs4_33 7\nxs4_0_33 1 9-stdin\n"
    )
    with imported(tmp_path, log) as catalog:
        (block,) = catalog.query(rule="QuadLife")
        assert [(each.count, each.samples) for each in block.occurrences] == [(7, (1, 7))]


def test_catforces_masks_are_no_patterns(tmp_path):
    with imported(tmp_path, (FAULTS / "catalysts.txt").read_text()) as catalog:
        assert [entry.apgcode for entry in catalog.query()] == ["xs6_696"]
    text = (
        "max-gen 100\npat b2o$2o$bo! -1 -1\nfilter 24 b2o$obo! 5 -3\nalso-required o$o! 0 0\n\n=Spartan=\n"
        "cat 2o$2o 60 0 0 . forbidden obo$b2o$bo2$2o$2o! 0 -4 antirequired 2o$o! -1 -1\n# cat 3o! 1 0 0 .\n"
        "cat\tbo$obo$bo!  10 -1 -1 @ transparent\n"
    )
    assert list(quadrat.load_all(text)) == [load("r-pentomino"), load("block"), load("tub")]
    with pytest.raises(quadrat.FormatError, match="line 10: unexpected"):
        list(quadrat.load_all(text + "cat 2o$2? 10 0 0 .\n"))


def test_catagolues_names_for_hrot():
    pattern = load(FAULTS / "hrot-hex.rle")
    assert pattern.rule == load_rule("R2,C2,S0,2,4,B3,6-7,NM") and pattern.advanced(10).population == 192
    assert load_rule("g3r2b8000c0s0001e0") == load_rule("R2,C3,S6-9,B7-8,24")
    assert census_of("r2bf000c0s0001e0z-C1.csv") == ("r2bf000c0s0001e0z", "C1")


def test_catagolues_names_for_rule_files(tmp_path):
    pattern = load(FAULTS / "x-rule.txt")
    assert (pattern.rule, list(pattern.cells())) == (load_rule("WireWorld"), [(0, 0, 3)])
    assert load_rule("x4xwireworld") == load_rule("WireWorld")
    # Catagolue numbers the states of a rule file as they are, even if it behaves as a Generations rule.
    quadrat.export_rule("StarWars", tmp_path / "StarWars.rule")
    assert list(load("xs1_1_1/xstarwars", rules=tmp_path).cells()) == [(0, 0, 3)]
    quadrat.export_rule("HighLife", tmp_path / "2Fast_b3s23.rule")
    rule, symmetry = census_of("textcensus-x1_2fast_b3s23-D2_+1")
    assert (load_rule(rule, rules=tmp_path), symmetry) == (load_rule("HighLife"), "D2_+1")


def test_caviewers_families_are_refused_by_name():
    with pytest.raises(quadrat.RuleError, match="deficient family"):
        load(FAULTS / "caviewer-family.rle")
