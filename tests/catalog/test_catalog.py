import csv
import io
import json
import subprocess
import sys
import warnings
import zipfile
from collections import Counter

import pytest
from catalogs import exported, records, small_catalog
from families import pattern
from hypothesis import given
from hypothesis import strategies as st
from oracles import ROOT, answer, command, picture, refusal

import quadrat
from quadrat import QuadratError, load
from quadrat.api.check import faults_of

OBJECTS = ["glider", "lwss", "xp8_gk2gb3z11", "eater", "etpca-glider", "etpca-rotator", "gosper-gun", "etpca-gun"]
OBJECTS += ["x = 3, y = 3, rule = QuadLife\nACD$A$.A!", "xq1_11_66_22/345/2/4", "x = 2, y = 1, rule = B2/S34H\n2o!"]


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with small_catalog(tmp_path_factory.mktemp("stocked") / "catalog.db") as catalog:
        yield catalog, {name: catalog.add(load(name)) for name in OBJECTS}


@pytest.mark.slow
@pytest.mark.parametrize("name", OBJECTS)
@given(generations=st.integers(0, 60), turns=st.integers(0, 5), flip=st.booleans(), dx=st.integers(-(10**20), 10**20))
def test_any_phase_shift_or_image_finds_the_same_entry(stocked, name, generations, turns, flip, dx):
    catalog, entries = stocked
    turn = 60 if "etpca" in name or "34H" in name else 90
    image = load(name).advanced(generations).rotated(turn * turns).shifted(dx, 3)
    assert catalog.find(image.flipped() if flip and "etpca" not in name else image).id == entries[name].id


@pytest.mark.slow
def test_colourings_that_differ_by_an_exchange_of_colours_are_one_entry(catalog):
    blocks = [
        pattern("QuadLife", picture(f"{a}{b}/{c}{d}")) for a in "AD" for b in "ABCD" for c in "ABCD" for d in "ABCD"
    ]
    entries = {entry.id: entry.colours for entry in map(catalog.add, blocks)}
    assert Counter(entries.values()) == {1: 1, 2: 3, 3: 2, 4: 1}
    assert {entry.name for entry in catalog.query(id=list(entries), shape="xs4_33")} == {"Block"}
    assert quadrat.identify(load("2D$2D!", rule="QuadLife")).apgcode == "xs4_0_0_33"
    assert catalog.find(load("2D$2D!", rule="QuadLife")).apgcode == "xs4_33"


@pytest.mark.slow
def test_the_starter_catalog_is_small_sound_and_holds_its_list(catalog):
    folder = ROOT / "tools"
    assert (ROOT / "src/quadrat/catalog/starter.jsonl").stat().st_size < 3_000_000
    for row in csv.DictReader(line for line in (folder / "objects.csv").read_text().splitlines() if line[0] != "#"):
        assert set(row["names"].split("; ")) <= set(catalog.find(load(row["pattern"], rule=row["rule"])).names)
    # Running every one of them again takes a minute; `python -m tools.starter` does.
    some = [record for record in records(catalog) if record.entry.id % 7 == 0 and not record.entry.lifespan]
    assert [fault for faults in faults_of(some) for fault in faults] == [] and len(some) > 50


@pytest.mark.slow
def test_a_later_starter_catalog_adds_to_what_users_have_and_overwrites_nothing(tmp_path, monkeypatch):
    with small_catalog(tmp_path / "later.db") as later:
        later.add(load("xs8_33yzw33").described(name="Official", author="Someone"), source="starter catalog")
        later.add(load("xs8_33yzy033").described(name="New"), source="starter catalog")
        later.export(tmp_path / "later.jsonl")
    with quadrat.open_catalog() as mine:
        before = mine.add(load("xs8_33yzw33").described(name="Mine", author="Me"))
    monkeypatch.setattr("quadrat.catalog.starter.PATH", tmp_path / "later.jsonl")
    with quadrat.open_catalog() as mine:
        after = mine.find(load("xs8_33yzw33"))
        assert (after.id, after.name, after.discoverer, after.names) == (before.id, "Mine", "Me", ("Mine", "Official"))
        assert mine.find(load("xs8_33yzy033")).name == "New"


@pytest.mark.slow
def test_filters_and_orders_agree_with_python(stocked, monkeypatch):
    monkeypatch.setattr("quadrat.store.selection.WIDE", 3)
    catalog, _ = stocked
    everything = catalog.query(sort="id")
    cases = [
        ({"kind": "oscillator", "period": 3}, lambda e: (e.kind, e.period) == ("oscillator", 3)),
        ({"kind": "Guns,puffer"}, lambda e: e.kind in ("gun", "puffer")),
        ({"population": "..6", "rule": "23/3"}, lambda e: (e.population or 7) <= 6 and e.rule == "B3/S23"),
        ({"id": list(range(1, 7000, 3))}, lambda e: e.id % 3 == 1 and e.id < 7000),
        ({"apgcode": ["xs4_33", *map(str, range(2000))]}, lambda e: e.apgcode == "xs4_33"),
        ({"period": range(3, 8)}, lambda e: 3 <= (e.period or 0) < 8),
        ({"period": [2, "15.."]}, lambda e: e.period == 2 or (e.period or 0) >= 15),
        ({"heat": (3.5, 7)}, lambda e: 3.5 <= (e.heat or 0) <= 7),
        ({"speed": "2c/4"}, lambda e: e.speed == "c/2 orthogonal"),
        ({"speed": "(1,1)c/4"}, lambda e: e.speed == "c/4 diagonal"),
        ({"speed": "diagonal"}, lambda e: "diagonal" in (e.speed or "")),
        ({"displacement": (0, 2)}, lambda e: sorted(map(abs, e.displacement or ())) == [0, 2]),
        ({"name": "FISH HOOK"}, lambda e: "Fishhook" in e.names),
        ({"discoverer": "gosper", "year": "1971.."}, lambda e: "Gosper" in (e.discoverer or "") and e.year > 1970),
        ({"census": "xs8_69ic"}, lambda e: "xs8_69ic" in (e.census or {})),
        ({"source": "added"}, lambda e: any(origin.source == "added" for origin in e.origins)),
        ({"structure": "pseudo"}, lambda e: e.structure == "pseudo"),
    ]
    for filters, passes in cases:
        assert (
            [] != catalog.query(sort="id", limit=10**6, **filters) == [entry for entry in everything if passes(entry)]
        ), filters
    assert catalog.query(name="%") == catalog.query(name="' OR 1 --") == catalog.query(rule="B1/S") == []
    lifespans = [entry.lifespan for entry in catalog.query(sort="lifespan")]
    known = sorted(filter(None, lifespans))
    assert lifespans[: len(known)] == known
    assert [entry.lifespan for entry in catalog.query(sort="-lifespan", limit=3, offset=1)] == known[::-1][1:4]
    for field in catalog.FIELDS:
        assert len(catalog.query(sort=["kind", f"-{field}"])) == len(everything)


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"perod": 3}, "did you mean period"),
        ({"period": "three"}, "a range like"),
        ({"period": "8..3"}, "backwards"),
        ({"period": list(range(1000))}, "may list 400"),
        ({"heat": "nan"}, "must be a number"),
        ({"kind": "ship"}, "there are still-life"),
        ({"speed": "fast"}, "not a speed"),
        ({"sort": "id; DROP TABLE objects"}, "no field"),
        ({"limit": -1}, "negative"),
        ({"name": 3}, "must be text"),
        ({"rule": "Lief"}, "not found"),
    ],
)
def test_bad_queries(stocked, filters, message):
    with pytest.raises(QuadratError, match=message):
        stocked[0].query(**filters)


@pytest.mark.slow
def test_a_catagolue_census_and_its_names(catalog, shared, tmp_path):
    folder = shared / "public/catagolue"
    lines = (folder / "census-b3s23-C1-sample.csv").read_text().split()
    sample = [line for number, line in enumerate(lines) if number % 40 == 0 or not line.startswith(('"xs', '"xp2_'))]
    path = tmp_path / "census-b3s23-D2_+1.csv"
    path.write_text("\n".join(['"apgcode","occurrences"', *sample, '"zz_LINEAR","5"', '"xp3_7","1"']))
    names = tmp_path / "names.txt"
    names.write_bytes(b"".join(line for line in (folder / "names.txt").open("rb") if line.startswith((b"xp3_", b"yl"))))
    report = catalog.import_files([path, names])
    assert [skipped.place.split()[-1] for skipped in report.skipped] == [str(len(sample) + 2), str(len(sample) + 3)]
    assert len(catalog.query(kind="oscillator", period=3, population="..19", rule="Life")) == 64
    (block,) = catalog.query(sort="-occurrences", source="Catagolue", limit=1)
    assert ("D2_+1", 54542351170150) in [(o.symmetry, o.count) for o in block.occurrences if o.source == "Catagolue"]
    (engine,) = catalog.query(apgcode="yl144_1_16_afb5f3db909e60548f086e22ee3353ac")
    assert (engine.rle, engine.name) == (None, "Block-laying switch engine")
    before = exported(catalog)
    assert catalog.import_files([path, names]).added == 0
    assert exported(catalog) == before


@pytest.mark.slow
def test_a_collection_then_export_import_and_merge(catalog, shared, tmp_path):
    path = shared / "public/b3s23osc/oscillators-head.txt"
    report = catalog.import_files(path.parent)
    assert (report.added + report.known, report.skipped) == (779, ())
    entries = catalog.query(source=path.name)
    periods = Counter(entry.period for entry in entries)
    assert (len(entries), *(periods[period] for period in (1, 2, 3, 4))) == (779, 85, 73, 80, 94)
    named = [line[3:].strip() for line in path.read_text().splitlines() if line.startswith("#N ")]
    assert len(named) == 445 and set(named) <= {name for entry in entries for name in entry.names}
    before = exported(catalog)
    catalog.export(tmp_path / "all.jsonl.gz")
    assert catalog.import_files(tmp_path / "all.jsonl.gz").added == 0
    with small_catalog(tmp_path / "a.db") as imported, small_catalog(tmp_path / "b.db") as merged:
        assert (
            imported.import_files(tmp_path / "all.jsonl.gz").added == merged.merge(catalog.path).added == report.added
        )
        assert merged.merge(catalog.path).added == catalog.merge(merged.path).added == 0
        assert exported(catalog) == exported(imported) == exported(merged) == before


def test_a_sheet_is_split_and_one_object_is_not(catalog, tmp_path):
    codes = ["xs10_0cp3z32", "xp4_37bkic", "xq4_6frc", "xq4_153"]
    sheet = load("o$o!").shifted(-20, 0)
    for column, code in enumerate(codes):
        sheet |= load(code).shifted(60 * column, 0)
    quadrat.save(sheet.described(name="Stamps"), tmp_path / "sheet.rle")
    quadrat.save(load("xs24_y1696z2552wgw2552zy1343"), tmp_path / "farm.rle")
    report = catalog.import_files(tmp_path / "sheet.rle")
    assert {entry.apgcode or entry.name for entry in catalog.query(source="sheet.rle")} == {*codes, "Stamps"}
    assert report.skipped[0].place.endswith("sheet.rle at (-20, 0)")
    catalog.import_files(tmp_path / "farm.rle")
    assert [entry.name for entry in catalog.query(source="farm.rle")] == ["Honey farm"]


def test_a_zip_with_its_own_rule_and_some_bad_members(catalog, tmp_path):
    table = "@RULE Odd\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n100002\n200001\n"
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("bad.rle", "x = 3, y = 1\n3o?!")
        archive.writestr("bad.rle.gz", b"\x1f\x8b nonsense")
        archive.writestr("lost.rle", "x = 1, y = 1, rule = Nowhere\no!")
        archive.writestr("torus.rle", "x = 3, y = 1, rule = B3/S23:T9,9\n3o!")
        archive.writestr("Odd.rule", table)
        archive.writestr("flip.rle", "#N Flip\n#O Someone, 1999\n#C A note\nx = 1, y = 1, rule = Odd\nA!")
    report = catalog.import_files([tmp_path / "all.zip", tmp_path / "missing.rle"])
    assert (report.added, len(report.skipped)) == (1, 5)
    (flip,) = catalog.query(rule="Odd")
    assert (flip.name, flip.discoverer, flip.year, flip.period) == ("Flip", "Someone", 1999, 2)
    assert [(origin.source, origin.note) for origin in flip.origins] == [("all.zip!flip.rle", "A note")]
    assert list(catalog.load(flip).advanced(1).cells()) == [(0, 0, 2)]
    text = command("catalog", "query", "--rule", "Odd", "--format", "rle", "--catalog", catalog.path).stdout
    assert load(text) == catalog.load(flip)


@pytest.mark.slow
def test_the_lexicon(catalog, golly):
    report = catalog.import_files([golly / f"Help/Lexicon/lex_{letter}.htm" for letter in "fk"], max_generation=2000)
    assert report.added + report.known > 10 and all("illustration" in skipped.reason for skipped in report.skipped)
    (fumarole,) = catalog.query(name="fumarole", period=5)
    assert (fumarole.discoverer, fumarole.year, fumarole.population) == ("Dean Hickerson", 1989, 18)
    assert "|" not in catalog.query(name="Kok's galaxy")[0].origins[-1].note


@pytest.mark.slow
def test_faulty_lines_of_an_export_are_skipped(catalog, tmp_path):
    header, rule, line, *_ = exported(catalog).splitlines()
    changes = [{"period": "2"}, {"period": -1}, {"kind": "cat"}, {"names": [1]}, {"heat": 1e999}, {"origins": [{}]}]
    lines = [json.dumps(json.loads(line) | change) for change in [*changes, {"extra": 1}, {"name": "\ud800"}]]
    (tmp_path / "bad.jsonl").write_text("\n".join([header, line, rule, *lines, "[" * 10**5, line[:-9], line]))
    report = catalog.import_files(tmp_path / "bad.jsonl")
    assert (report.added, report.known, len(report.skipped)) == (0, 1, 11)


@pytest.mark.slow
def test_an_export_is_never_other_than_its_suffix_says(catalog, tmp_path):
    for name, message in [("all.html", "in the format site"), ("all.DB.gz", "a .db file"), ("all.rle", "one rule")]:
        with pytest.raises(QuadratError, match=message), warnings.catch_warnings(action="ignore"):
            catalog.export(tmp_path / name)
        assert not (tmp_path / name).exists()


@pytest.mark.slow
def test_a_site_is_one_more_format(catalog, tmp_path):
    asked = "--format", "site", "--rule", "Life", "--period", 15, "--catalog", catalog.path
    assert answer("catalog", "export", tmp_path / "site", *asked)["objects"] == 1
    assert catalog.export(tmp_path / "site", format="site", rule="Life", period=15) == 1
    assert (tmp_path / "site/index.html").is_file()
    assert "give a folder" in command("catalog", "export", *asked).stderr


@pytest.mark.slow
def test_the_commands(tmp_path):
    small_catalog().close()
    (tmp_path / "odd.rle").write_text(
        "#N =1+1 \x1b[31m<b>\nx = 1, y = 1\n" + quadrat.dumps(load("xs8_33yzw33")).split("\n")[1]
    )
    assert answer("catalog", "import", tmp_path / "odd.rle").items() >= {"added": 1, "known": 0, "skipped": 0}.items()
    assert "no such file" in refusal("catalog", "import", tmp_path / "none.rle")
    (glider,) = answer("catalog", "query", "--rule", "Life", "--speed", "c/4", "--population", "5", "--limit", "0")
    assert glider.items() >= {"apgcode": "xq4_153", "rule": "B3/S23", "kind": "spaceship", "name": "Glider"}.items()
    assert quadrat.identify(load(glider["rle"])).apgcode == "xq4_153"
    (row,) = csv.DictReader(io.StringIO(command("catalog", "query", "--where", "source=odd", "--format", "csv").stdout))
    assert row["name"].startswith("'=1+1") and "\x1b" not in row["name"]
    for words in ("glider", "Featherweight spaceship", str(glider["id"]), "b2o$obo$2bo!"):
        assert command("catalog", "show", words).stdout.startswith("OOO\n..O\n.O.\n\nname")
    assert "not in the catalog" in refusal("catalog", "show", "xs8_33yz33")
    assert answer("catalog", "stats")["objects"] == answer("catalog", "export", tmp_path / "all.jsonl")["exported"]
    assert answer("--catalog", tmp_path / "other.db", "catalog", "merge", tmp_path / "default.db")["added"] == 1


@pytest.mark.slow
def test_a_query_needs_no_compiler():
    code = "import quadrat, sys; quadrat.open_catalog().query(rule='HighLife'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "sqlalchemy" in loaded and not {"numba", "llvmlite"} & set(loaded)
