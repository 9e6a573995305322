"""Imports as jobs, web addresses, and exports in the community's formats."""

import signal
import time

import pytest
from catalogs import block_pairs, empty_catalog, exported
from oracles import DATA, command, started

import quadrat
from quadrat import QuadratError, load

REPORTED = DATA / "reported"


def counts(catalog, code, rule="Life"):
    (entry,) = catalog.query(apgcode=code, rule=rule)
    return [(each.symmetry, each.count) for each in entry.occurrences if each.source == "Catagolue"]


@pytest.mark.parametrize(
    ("name", "rule", "symmetry"),
    [("b36s23-C1", "B36/S23", "C1"), ("b3s2-i34q-iC1", "tlife", "iC1"), ("b3s23-D2_+1_gO1s0", "Life", "D2_+1_gO1s0")],
)
def test_a_census_lands_in_the_rule_of_its_name(catalog, tmp_path, name, rule, symmetry):
    (tmp_path / f"{name}.csv").write_text('"apgcode","occurrences"\n"xs4_33","7"\n')
    catalog.import_files(tmp_path / f"{name}.csv")
    assert counts(catalog, "xs4_33", rule) == [(symmetry, 7)] and catalog.count(source="Catagolue") == 1


@pytest.mark.parametrize(
    ("name", "expected", "skipped"),
    [("excel_numbers", [1200], 1), ("extra_column", [12, 1234567], 0), ("semicolons", [35, 1200], 0)],
)
def test_a_census_from_a_spreadsheet_gives_counts_and_no_names(tmp_path, name, expected, skipped):
    with empty_catalog(tmp_path / "a.db") as catalog:
        assert len(catalog.import_files(REPORTED / f"census_{name}.csv").skipped) == skipped
        assert sorted(each.count for entry in catalog.query() for each in entry.occurrences) == expected
        assert catalog.stats().named == 0


def test_credits_and_lists_of_ships(tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.import_files([REPORTED / "name-is-filename.rle", REPORTED / "discoverer-unknown.rle"])
        assert catalog.named("sample hook") and catalog.query(discoverer="Sample Author", year=2001)
        assert catalog.import_files(REPORTED / "ships.sss").added == catalog.count(kind="spaceship", source="sss") == 2
        catalog.import_files(REPORTED / "gliders-db.txt")
        (glider,) = catalog.query(source="gliders-db")
        assert (glider.apgcode, glider.rule, bool(glider.name)) == ("xq4_153", "B3/S23", True)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_import_goes_on_where_it_was(tmp_path, stop):
    file = block_pairs(tmp_path / "many.rle", range(100, 1000))
    with quadrat.open_catalog() as catalog:
        with started("catalog", "import", file, "--workers", 2) as process:
            while not (committed := catalog.count(source="many.rle")):
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(stop)
            printed = process.communicate()[0]
        (stopped,) = catalog.imports()
        assert committed <= stopped.added == catalog.count(source="many.rle") < 900 and not stopped.complete
        if stop == signal.SIGINT:
            assert (process.returncode, printed.split()[:2]) == (130, ["added", str(stopped.added)])
        report = catalog.import_files(str(file), workers=1)
        assert (report.added, report.known, report.id) == (900, 0, stopped.id) and catalog.imports()[0].complete


@pytest.mark.slow
def test_a_pattern_that_runs_out_of_time_is_kept_and_finished_later(tmp_path):
    quadrat.save(load("rabbits").described(name="Slow"), tmp_path / "a.rle")
    quadrat.save(load("gosper-gun").advanced(7).described(name="Gun"), tmp_path / "b.rle")
    with empty_catalog(tmp_path / "a.db") as catalog:
        assert catalog.import_files(tmp_path / "a.rle", time_limit="1ms").unfinished == 1
        assert catalog.import_files(tmp_path / "b.rle", max_generation=2).unfinished == 1
        assert [(entry.name, entry.kind) for entry in catalog.query()] == [("Slow", "unknown"), ("Gun", "unknown")]
        assert catalog.find(load("rabbits").flipped()).name == "Slow"
        before = exported(catalog)
        finishing = catalog.import_files([tmp_path / "a.rle", tmp_path / "b.rle"], time_limit=None, workers=1)
        assert [(entry.name, entry.kind) for entry in catalog.query()] == [("Slow", "methuselah"), ("Gun", "gun")]
        catalog.undo(finishing.id)
        assert exported(catalog) == before
        assert catalog.add(catalog.load(catalog.named("gun"))).kind == "gun" and catalog.count() == 2


def test_syntheses_among_the_rest_become_steps(tmp_path, catalog):
    (tmp_path / "in").mkdir()
    quadrat.save(catalog.recipe(load("loaf")).pattern, tmp_path / "in/loaf_synth.rle")
    (tmp_path / "in/more.sjk").write_text(">8 0///6 -2>xs6_696\n")
    quadrat.save(load("pulsar"), tmp_path / "in/not_a_synth.rle")
    with empty_catalog(tmp_path / "a.db") as new:
        assert new.import_files(tmp_path / "in", workers=1).added == 3
        assert {entry.apgcode[:7]: entry.cost for entry in new.query()} == {"xs6_696": 2, "xs7_259": 2, "xp3_co9": None}


@pytest.mark.slow
def test_exports_take_filters_and_come_back(tmp_path, catalog):
    census = catalog.census(30, seed="e", workers=1).census
    path = tmp_path / "b3s23-C1.csv"
    assert catalog.export(path, rule="Life", source="census") == len(census)
    assert set(path.read_text().splitlines()[1:]) == {f'"{code}","{count}"' for code, count in census.items()}
    with pytest.raises(QuadratError, match="one rule, source and symmetry"):
        catalog.export(tmp_path / "mixed.csv", format="census")
    wanted = {"rule": "Life", "kind": "oscillator", "population": "..14"}
    words = [word for key, value in wanted.items() for word in (f"--{key}", value)]
    sheet = command("catalog", "export", *words, "--format", "sheet", "--catalog", catalog.path).stdout
    assert '"Blinker"' in sheet and not (tmp_path / "mixed.csv").exists()
    (tmp_path / "sheet.rle").write_text(sheet)
    catalog.export(tmp_path / "some.jsonl", **wanted)
    for name in ("sheet.rle", "some.jsonl"):
        with empty_catalog(tmp_path / f"{name}.db") as new:
            new.import_files(tmp_path / name, workers=1)
            strict = [{entry.apgcode for entry in each.query(**wanted, structure="strict")} for each in (new, catalog)]
            assert strict[0] == strict[1]
