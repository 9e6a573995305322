import pickle
import subprocess
import sys
from types import SimpleNamespace

import pytest

import quadrat
from quadrat import QuadratError, identify, load, load_rule
from quadrat.analysis.analyse import analyse
from quadrat.catalog import entries, recognition
from quadrat.formats.ship_lists import Ship
from quadrat.hashlife.notes import Notes
from quadrat.importing import tasks

LOAFER, COPPERHEAD = "xq7_3nw17862z6952", "xq10_o5995ozes88sezw33"


def imported(pattern, source, time_limit=2.0, max_generation=100_000):
    return tasks.of_objects(pattern, source, tasks.Limits(max_generation, time_limit))


def is_sheet(found):
    return len(found.objects) > 1


def codes(found):
    return sorted(records[0].entry.apgcode or records[0].entry.kind for records in found.objects)


def in_a_row(*patterns, gap=40):
    row = patterns[0]
    for column, each in enumerate(patterns[1:], 1):
        row |= each.shifted(gap * column, 0)
    return row


def test_one_object_with_what_its_file_says():
    found = imported(load("glider").described(name="Mine", author="A. Person"), "a.rle")
    ((record,),) = pickle.loads(pickle.dumps(found)).objects
    assert (record.entry.apgcode, record.entry.names, record.entry.discoverer) == ("xq4_153", ("Mine",), "A. Person")
    assert record.entry.origins[0].source == "a.rle"


@pytest.mark.slow
def test_what_passes_the_time_limit_is_kept_and_found_again():
    start = load("xp30_w33z8kqrqk8zzzx33") | load("xp46_330279cx1aad3y833zx4e93x855bcy8cc").shifted(0, 26)
    seed = load("acorn").described(name="Slow")
    found = imported(seed, "a", time_limit=1e-9)
    ((record,),) = found.objects
    assert (record.entry.kind, record.entry.names, record.key) == ("unknown", ("Slow",), found.unfinished_key)
    assert entries.pattern_of(record).population == 7
    assert imported(seed.rotated(), "a", time_limit=None).unfinished_key == record.key

    def lookup_in(stored):
        def matching(digest, key=None, **values):
            return [stored] if key == stored.key or values == {"kind": "unknown"} else []

        return SimpleNamespace(matching=matching)

    assert recognition.find(analyse(seed.flipped()), lookup_in(record)) == record
    (unknown,) = entries.own_records(analyse(start).given_up("no time"))
    assert recognition.find(analyse(start.advanced(101).rotated()), lookup_in(unknown)) == unknown
    assert recognition.find(analyse(start | load("block").shifted(99, 0)), lookup_in(unknown)) is None


def test_ships_that_would_collide_and_labels_in_still_lifes():
    ships = [load(code) for code in (LOAFER, COPPERHEAD, "xq4_6frc", "xq4_153")]
    row = in_a_row(*ships, *(ship.rotated(180) for ship in ships[:1]), gap=22)
    letter = in_a_row(*[load("block")] * 4, gap=3).shifted(-40, 60)
    assert identify(row).lifespan > 0
    found = imported((row | letter).shifted(1000, 0), "sheet.rle", time_limit=None)
    assert codes(found) == sorted([LOAFER, COPPERHEAD, "xq4_6frc", "xq4_153"])
    assert [skipped.place for skipped in found.skipped] == ["at (960, 60)"]


def test_a_piece_that_is_no_object_is_reported_with_its_place():
    sheet = in_a_row(load("pulsar"), load("xp30_w33z8kqrqk8zzzx33"), load("pentadecathlon"), load("3o$bo!"), gap=70)
    found = imported(sheet, "a", time_limit=None)
    assert [code.partition("_")[0] for code in codes(found)] == ["xp15", "xp30", "xp3"]
    assert [skipped.place for skipped in found.skipped] == ["at (210, 0)"]


def test_a_sheet_keeps_its_name_author_and_note(catalog, tmp_path):
    path = tmp_path / "named-pair.rle"
    path.write_text("#N My pair\n#O Sample Author, 2020\n#C A note to keep\n2o25b2o$2o24bo2bo$27b2o!")
    catalog.import_files(path, workers=1)
    by_name = {entry.name: entry for entry in catalog.query(source="named-pair.rle")}
    assert by_name.keys() == {"My pair", "Block", "Beehive"}
    pair = by_name["My pair"]
    assert (pair.discoverer, pair.year, pair.origins[0].note) == ("Sample Author", 2020, "A note to keep")
    assert catalog.find(load(path)) == pair


def test_a_synthesis_leaves_what_its_file_says_with_its_product():
    pair = quadrat.collisions(load("glider"), load("glider"))
    makes_a_block = next(each for each in pair if each.advanced(100).population == 4)
    told = makes_a_block.described(name="Block synthesis", author="A. Person", comments="A note")
    (record,) = tasks.of_pattern(lambda: told, "a", tasks.Limits(1000, None), False).steps
    assert (record.entry.apgcode, record.entry.origins[0].note) == ("xs4_33", "Block synthesis\nA. Person\nA note")


def test_a_machine_is_not_split():
    gun, eater = load("gosper-gun"), load("eater")
    for machine in (
        gun | eater.shifted(2014, 2000) | load("pulsar").shifted(-90, 0),
        load("glider") | eater.shifted(900, 900),
    ):
        for seconds in (1e-9, None):
            assert not is_sheet(imported(machine, "a", time_limit=seconds, max_generation=1000))


def test_a_long_salvo_is_no_sheet_of_its_ships_and_target():
    salvo = load("glider")
    for doubling in range(10):
        salvo |= salvo.shifted(-20 << doubling, -21 << doubling)
    assert not is_sheet(imported(salvo | load("pulsar").shifted(-500, 0), "a"))
    assert is_sheet(imported(load("glider") | load("pulsar").shifted(-500, 0), "a"))


@pytest.mark.slow
def test_a_sheet_too_large_to_list_is_kept_whole_too():
    sheet = in_a_row(load("pulsar"), load("xs10_0cp3z32"), load("pentadecathlon"), gap=24)
    for doubling in range(12):
        sheet |= sheet.shifted(*((0, 32 << doubling // 2) if doubling % 2 else (128 << doubling // 2, 0)))
    assert sheet.population > 200_000
    found = imported(sheet.described(name="Tiles", comments="A note"), "a")
    (whole,), *pieces = found.objects
    assert sorted(records[0].entry.apgcode.partition("_")[0] for records in pieces) == ["xp15", "xp3", "xs10"]
    assert (whole.entry.names, whole.entry.origins[0].note) == (("Tiles",), "A note")
    assert entries.pattern_of(whole).population == sheet.population


@pytest.mark.slow
def test_gollys_sheets_of_ships(golly):
    folder = golly / "Patterns/Life/Spaceships"
    found = imported(load(folder / "2c5-orthogonal.rle"), "a")
    assert [records[0].entry.speed for records in found.objects[1:]] == ["2c/5 orthogonal"] * 366
    found = imported(load(folder / "orthogonal.rle"), "a")
    ships = {(records[0].entry.period, records[0].entry.population) for records in found.objects}
    # The Life Lexicon's dragon, dart, spider, Schick engine and turtle.
    assert {(6, 102), (3, 34), (5, 58), (3, 44)} <= ships and 12 in dict(ships)


def test_a_large_gun_is_not_split_when_its_fate_is_unknown(golly):
    gun = load(golly / "Patterns/Life/Guns/p690-PT-Cordership-gun.rle")
    assert codes(imported(gun, "a", time_limit=0.01)) == ["unknown"]


def test_codes_are_checked_against_their_prefix():
    life = load_rule("Life")
    assert entries.of_apgcode("xp2_e", life)[0].entry.apgcode == "xp2_7"
    assert entries.of_apgcode("yl144_1_16_afb5f3db909e60548f086e22ee3353ac", life)[0].entry.kind == "growing"
    for code, message in (
        ("xp3_7", "no period-3 oscillator"),
        ("zz_LINEAR", "many different"),
        ("7", "not an apgcode"),
    ):
        with pytest.raises(QuadratError, match=message):
            entries.of_apgcode(code, life)


@pytest.mark.slow
def test_a_listed_ship_in_a_new_rule_compiles_nothing():
    script = """
from quadrat.formats.ship_lists import Ship
from quadrat import load_rule
from quadrat.hashlife.notes import Notes
from quadrat.importing import tasks
from quadrat.jit import cache
def code(rule):
    ship = Ship(runs="bo$2bo$3o!", rule=load_rule(rule), period=4, notes=Notes())
    return tasks.of_listed_ship(ship, "a", tasks.Limits(1000, 1.0)).objects[0][0].entry.apgcode
code("Life")
cache.load = None
print(*(code(f"B37{a}/S236{b}") for a in "ce" for b in "kn"))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["xq4_153"] * 4, done.stderr
    lost = Ship(runs="bo$2bo$3o!", rule=load_rule("B3/S2"), period=4, notes=Notes())
    with pytest.raises(QuadratError, match="does not return"):
        tasks.of_listed_ship(lost, "a", tasks.Limits(1000, 1.0))


def test_a_named_circuit_with_no_signal_keeps_its_name():
    circuit = load("eater") | load("block").shifted(12, 3) | load("xs10_0cp3z32").shifted(3, 14)
    assert is_sheet(imported(circuit, "a"))
    ((record,),) = imported(circuit.described(name="A conduit"), "a").objects
    assert (record.entry.names, record.entry.structure) == (("A conduit",), "constellation")
