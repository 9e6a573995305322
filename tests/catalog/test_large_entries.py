"""Entries that have too many cells to list. The patterns are tiled, so they are huge in cells and small in nodes."""

import base64
import csv
import io
import json
import random

import pytest
from catalogs import empty_catalog, exported
from oracles import answer, sql
from PIL import Image

import quadrat
from quadrat import CatalogError, Pattern, QuadratWarning, load
from quadrat.analysis import canonical, cells, tree_forms
from quadrat.rules.rule import automaton_of


def tiled(tile, doublings, pitch=16):
    """A square of 4^doublings tiles."""
    for step in range(doublings):
        tile |= tile.shifted(pitch << step, 0)
        tile |= tile.shifted(0, pitch << step)
    return tile


def fleet():
    """4^9 gliders and one more, so that it has no symmetry. With fewer, it would get an apgcode."""
    glider = load("bo$2bo$3o!")
    return (tiled(glider, 9) | glider.shifted(-50, 7)).described(name="Fleet", author="A. Person", comments="Period 4")


def field():
    """4^20 blocks, a boat and an R-pentomino far from them. No limit lets it be run."""
    return (
        tiled(load("2o$2o!"), 20) | load("2o$obo$bo!").shifted(-9, 0) | load("b2o$2o$bo!").shifted(0, -999)
    ).described(name="Field")


def at_origin(pattern):
    return pattern.shifted(-pattern.bbox[0], -pattern.bbox[1])


def nodes_in(catalog):
    return sql(catalog.path, "SELECT count(*) FROM nodes")[0][0]


@pytest.fixture
def empty(tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        yield catalog


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["Life", "QuadLife", "B2/S34H", "ETPCA-0347"])
def test_trees_have_one_root_just_where_lists_of_cells_have_one_form(rule):
    draw, loaded, roots = random.Random(1), quadrat.load_rule(rule), {}
    for _ in range(12):
        places = [
            (draw.choice([0, 1, 70]), draw.choice([0, 1, 70]), draw.randrange(1, loaded.states)) for _ in range(3)
        ]
        listed = cells.of_pattern(Pattern.from_cells(places, loaded))
        for symmetry in draw.choices(automaton_of(loaded).symmetries, k=2):
            image = cells.shifted(cells.transformed(listed, symmetry), draw.randrange(99), -draw.randrange(99))
            for exchange in automaton_of(loaded).recolourings:
                image[:, 2] = [exchange[state] for state in image[:, 2]] if draw.random() < 0.5 else image[:, 2]
            root = tree_forms.least_root(cells.to_pattern(image, loaded))
            assert roots.setdefault(canonical.least_seed(listed, loaded).tobytes(), root) == root
    assert len(set(roots.values())) == len(roots) > 3


@pytest.mark.slow
def test_it_is_stored_whole_and_found_in_any_place_turn_and_phase(empty):
    entry = empty.add(fleet())
    assert (entry.kind, entry.speed, entry.population, entry.rle) == ("spaceship", "c/4 diagonal", 5 * 4**9 + 5, None)
    assert (entry.name, entry.discoverer, entry.displacement) == ("Fleet", "A. Person", (1, 1))
    assert entry.tree.nodes == nodes_in(empty) < 200 and empty.load(entry) == at_origin(fleet())
    assert 100 < max(Image.open(io.BytesIO(base64.b64decode(entry.tree.picture))).size) <= 256
    for image in (fleet().rotated().shifted(10**30, -7), fleet().advanced(3).flipped()):
        assert empty.find(image).id == empty.add(image.described(name="Armada")).id == entry.id
        assert quadrat.identify(image, catalog=empty).id == entry.id
    # Only the catalog can have told it the period.
    assert quadrat.identify(fleet().described(comments=()), max_generation=1, catalog=empty).period == 4
    assert empty.get(entry.id).names == ("Fleet", "Armada") and nodes_in(empty) == entry.tree.nodes
    assert empty.find(fleet() | load("block").shifted(-99, 0)) is None
    assert empty.query(population="1000000..", speed="c/4") == [empty.get(entry.id)] and empty.check() == []


@pytest.mark.slow
def test_a_longer_look_finishes_an_entry_and_the_clock_decides_nothing(empty, monkeypatch):
    unknown = quadrat.identify(fleet(), catalog=empty, add=True, time_limit=1e-6)
    assert (unknown.kind, empty.get(unknown.id).kind, empty.check()) == ("unknown", "unknown", [])
    ticks = iter(range(0, 10**12, 1000))
    monkeypatch.setattr("quadrat.analysis.work.time.monotonic", lambda: next(ticks))
    found = quadrat.identify(fleet(), catalog=empty, add=True)
    monkeypatch.undo()
    assert (found.id, empty.get(found.id).period, empty.count()) == (unknown.id, 4, 1)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["export", "merge", "file"])
def test_they_travel_whole_and_an_undo_frees_their_nodes(empty, tmp_path, way):
    flashing = Pattern.from_cells([(0, 0), (1 << 70, 3)], "B01/S2", generation=1).described(name="Wide")
    patterns = [fleet(), field(), flashing]
    for pattern in patterns:
        empty.add(pattern, source="all.mc", max_generation=8)
    empty.export(tmp_path / "all.jsonl.gz")
    quadrat.save(patterns, tmp_path / "all.mc")
    with empty_catalog(tmp_path / "b.db") as other:
        given = {"export": tmp_path / "all.jsonl.gz", "merge": empty.path, "file": tmp_path / "all.mc"}[way]
        report = other.import_files(given, max_generation=8, workers=1)
        assert (report.added, report.skipped) == (3, ()) and exported(other) == exported(empty)
        assert [other.load(other.named(each.name)) for each in patterns] == list(map(at_origin, patterns))
        assert other.check() == [] and other.undo(report.id) == 3 and nodes_in(other) == 0


def test_entries_and_runs_keep_the_nodes_that_they_share(empty):
    pattern = at_origin(field())
    entry, larger = empty.add(pattern), empty.add(pattern | load("block").shifted(500, 0))
    empty.runs.start("kept", pattern, 0)
    assert empty.delete(larger) == 1 and empty.runs.delete("kept") >= 0
    assert nodes_in(empty) == entry.tree.nodes and empty.load(entry) == pattern
    empty.runs.start("kept", pattern, 0)
    empty.delete(entry)
    assert empty.runs.load("kept") == pattern and empty.runs.delete("kept") > 0 and nodes_in(empty) == 0


def test_an_undo_leaves_the_cells_that_another_source_gave(empty, tmp_path):
    numbers = []
    for name, pattern in (("a.mc", field()), ("b.mc", field().rotated())):
        quadrat.save(pattern, tmp_path / name)
        numbers.append(empty.import_files(tmp_path / name, workers=1).id)
    assert empty.undo(numbers[0]) == 0
    (entry,) = empty.query()
    assert empty.load(entry) == at_origin(field().rotated()) and nodes_in(empty) == entry.tree.nodes


def test_damage_is_found_and_adding_the_pattern_again_mends_it(empty):
    entry = empty.add(field())
    sql(empty.path, "UPDATE nodes SET content = x'0102' WHERE digest = (SELECT min(digest) FROM nodes)")
    assert "lost some of its nodes" in empty.check()[0]
    for use in (lambda: empty.load(entry), lambda: exported(empty)):
        with pytest.raises(CatalogError, match="Field"):
            use()
    empty.add(field())
    assert empty.check() == []
    sql(empty.path, "UPDATE objects SET population = 5")
    assert "its population is stored as 5" in empty.check()[0]


@pytest.mark.parametrize("change", [{"macrocell": None}, {"macrocell": "[M2]\n**$**$\n4 1 0 0 0\n"}, {"macrocell": ""}])
def test_an_export_whose_cells_are_not_its_tree_is_skipped(empty, tmp_path, change):
    entry = empty.add(field())
    *head, line = exported(empty).splitlines()
    empty.delete(entry)
    (tmp_path / "a.jsonl").write_text("\n".join([*head, json.dumps(json.loads(line) | change)]))
    (skipped,) = empty.import_files(tmp_path / "a.jsonl", workers=1).skipped
    assert "macrocell" in skipped.reason and empty.count() == nodes_in(empty) == 0


def test_a_format_that_lists_cells_names_the_entries_that_it_cannot_hold(empty):
    empty.add(field())
    empty.add(load("glider"))
    with pytest.warns(QuadratWarning, match=r"entry 1 \('Field'\) is left out"):
        assert load(exported(empty, format="sheet")).population == 5
    with pytest.warns(QuadratWarning, match=r"entry 1 \('Field'\) has no RLE"):
        rows = list(csv.DictReader(io.StringIO(exported(empty, format="table"))))
    assert (rows[1]["population"], rows[1]["rle"]) == (str(4**21 + 10), "")


@pytest.mark.slow
def test_contains_searches_the_trees(empty):
    gliders, blocks = empty.add(fleet()), empty.add(field())
    coloured = empty.add(tiled(load("x = 2, y = 2, rule = QuadLife\nAB$CC!"), 12))

    def holding(text, **filters):
        return {entry.id for entry in empty.query(contains=load(text), **filters)}

    assert holding("block") == {blocks.id, coloured.id} and holding("block", rule="Life") == {blocks.id}
    assert holding("glider") == {gliders.id} and holding("bo$obo$b2o!") == {blocks.id} and not holding("beehive")
    # A fragment's dead cells must match, and what is around its box doesn't matter.
    assert holding("2o$o!") == {gliders.id, blocks.id} and not holding("obo!", rule="QuadLife")
    assert holding("x = 2, y = 2, rule = QuadLife\nDA$DB!") == {coloured.id}
    assert not holding("x = 2, y = 2, rule = QuadLife\nDA$BD!")


@pytest.mark.slow
def test_one_that_has_an_apgcode_is_known_by_it(empty):
    blinkers = tiled(load("3o!"), 8, pitch=6) | tiled(load("3o!"), 6, pitch=6).shifted(0, -384)
    entry = empty.add(blinkers, time_limit=None)
    assert (entry.rle, entry.population, entry.apgcode[:4]) == (None, 3 * (4**8 + 4**6), "xp2_")
    assert empty.find(blinkers.advanced(1).rotated()) == entry
    assert empty.query(works_in="B3/S2-k3") == [entry] and empty.query(works_in="B3/S2-i3") == []


@pytest.mark.slow
def test_the_commands(tmp_path):
    quadrat.save(fleet(), tmp_path / "fleet.mc")
    number = answer("identify", tmp_path / "fleet.mc", "--add")["id"]
    assert answer("run", "FLEET", "-g", 4)["bbox"][:2] == [1, 1]
    shown = answer("catalog", "show", tmp_path / "fleet.mc")
    assert (shown["id"], shown["rle"], shown["tree"]["level"]) == (number, None, 14)
    assert answer("catalog", "delete", "fleet") == {"deleted": 1}
