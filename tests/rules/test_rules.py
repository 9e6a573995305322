import base64
import pickle
import random
import re
import warnings
from concurrent.futures import ThreadPoolExecutor

import naive
import pytest
from families import FAMILIES, pattern, rule
from oracles import bgolly, cells_of, normalised

import quadrat
from quadrat.api.rules import describe_rule
from quadrat.hashlife.pattern import transformed
from quadrat.rules.lookup import defined_rule, resolve_rule
from quadrat.rules.named import ALIASES, name_key, parse_name, parse_nickname
from quadrat.rules.nicknames import NICKNAMES
from quadrat.rules.rule import automaton_of


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("B3/S23", "23/3 b3s23 S23/B3 s23b3 B3_S32 B3/23 23/B3 Life LIFE conway 23/3/2 B3aceijknqry/S23"),
        ("B3/S23", "23B3 3S23 B3/S2-3 B3-/S23 Life:T Life:P, Life: Conway's_Life game-of-life"),
        ("B23/S2", "B2-3/S2"),
        ("B3/S23:T0,6", "Life:T,6"),
        ("B3/S23:T6,6", "Life:T6, Life:T6+,6"),
        ("B36/S23", "HighLife highlife High-Life 23/36"),
        ("B3/S2-ei3", "Conway-- conway--"),
        ("B3/S234c", "Conway++"),
        ("B2n3/S23-q", "LeapLife leaplife"),
        ("R5,C0,M1,S34..58,B34..45,NM", "Bosco bosco's_rule"),
        ("LifeHistory", "B3/S23History b3s23history ConwayHistory"),
        ("B36/S23Super", "HighLifeSuper 23/36super"),
        ("B2n3/S23-qHistory", "LeapLifeHistory"),
        ("LifeInvestigator", "StateInvestigator"),
        ("B3/S23|B2/S", "Life|Seeds b3s23|b2s"),
        ("JvN29", "jvn29 JvN-29"),
        ("Nobili32", "JvN-32"),
        ("Hutton32", "modJvN-32"),
        ("B3678/S34678", "DayAndNight day&night"),
        ("B3/S", "B3 /3"),
        ("B2-a/S12", "B2cekin/S12 JustFriends"),
        ("B2/S34H", "b2s34h 34/2H B2omp/S34H"),
        ("345/2/4", "B2/S345/4 B2/S345/C4 b2/s345/g4 g4b2s345 StarWars"),
        ("12/2/7H", "B2/S12H/C7 B2/S12/7H"),
        ("W22", "w22"),
        ("QuadLife", "quadlife Life4c Colour_Tetrahedron color_B3S23_simplex4 Colour_Tetrahedron-straight"),
        ("OctLife", "Colour_Cube Colour_Hypercube3"),
        ("ETPCA-0347", "etpca-0347 ETPCA0347"),
    ],
)
def test_spellings(name, spellings):
    assert {quadrat.load_rule(spelling).name for spelling in spellings.split()} == {name}


def test_identity_is_behaviour():
    as_map = "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA"
    assert rule(as_map) == rule(as_map + "==") == rule("Life") != rule("HighLife")
    assert rule(as_map + "/3") == rule("23/3/3")
    assert rule("Colour_Line_Line_Line") == rule("OctLife") == rule("Colour_Cube-straight")
    assert rule("Life:T9,9") != rule("Life") and rule("Life:T9,9").digest == rule("Life").digest
    assert len({rule(name).digest for name in FAMILIES}) == len(FAMILIES)
    assert pickle.loads(pickle.dumps(rule("QuadLife:T9,9"))) == rule("QuadLife:T9,9")


def test_digests_never_change():
    """They are stored, so a change here breaks users' databases."""
    assert {name: rule(name).digest for name in ("Life", "/2/3", "QuadLife", "ETPCA-0347", "LifeHistory")} == {
        "LifeHistory": "9f36db740797b2b761ccb021d54181dc",
        "Life": "737cde2f4ad7626c60e361c73e85ab05",
        "/2/3": "556734d175b3cfa8831318536829e3db",
        "QuadLife": "fca97c40ac51f0e4459751a14d37b3b6",
        "ETPCA-0347": "0be8d04a9e3f5d5cdd036e0ca0576fd5",
    }


@pytest.mark.parametrize("alias", ALIASES)
def test_every_alias_runs(alias):
    assert quadrat.load_rule(alias.upper()).name == ALIASES[alias]


def test_every_nickname_is_a_rule_and_names_no_other():
    keys = [name_key(name) for name in (*ALIASES, *NICKNAMES)]
    assert len(set(keys)) == len(keys)
    for name, spelling in NICKNAMES.items():
        assert parse_name(name) is None, name
        assert parse_nickname(name.upper()).digest == rule(spelling).digest


def test_punctuation_is_part_of_a_name():
    assert quadrat.load("x = 1, y = 3, rule = Conway--\no$o$o!").advanced(1).population == 2


def test_a_minus_between_counts_is_warned_of_where_it_looks_like_a_run():
    with pytest.warns(quadrat.QuadratWarning, match="2-4 is not a run of counts"):
        assert quadrat.load_rule("B3/S2-4").name == "B3/S24"


def test_the_order_of_a_hexagonal_map_is_warned_of_where_it_matters(golly, tmp_path):
    name = next(name for name in FAMILIES if len(name) == 25 and name.startswith("MAP"))
    with pytest.warns(quadrat.QuadratWarning, match="another order") as caught:
        start = pattern(name, naive.soup(1)).with_rule(name)
    quadrat.save(start, tmp_path / "start.rle")
    theirs = start.with_rule(rule(str(caught[0].message).split()[-1]))
    assert bgolly(tmp_path / "start.rle", 3)[0] == normalised(cells_of(theirs.advanced(3)))
    assert cells_of(theirs.advanced(3)) != cells_of(start.advanced(3))


def test_a_totalistic_hexagonal_map_has_no_warning():
    bits = "".join("01"[case.bit_count() == 2] for case in range(128))
    name = "MAP" + base64.b64encode(int(bits, 2).to_bytes(16)).decode()
    with warnings.catch_warnings(action="error"):
        assert quadrat.load_rule(name) == rule("B2/S1H")


def test_chirality():
    names = ["Life", "B2/S34H", "W22", "W30", "ETPCA-0347", "ETPCA-0257", "JvN29"]
    assert [name for name in names if automaton_of(rule(name)).chiral] == ["W30", "ETPCA-0347", "JvN29"]
    assert automaton_of(rule("ETPCA-0347")).mirror_name == "ETPCA-0617"


def test_threads_that_parse_rules_leave_the_warning_filters_alone():
    """Each of these has a caveat, which parsing must neither warn of nor hide."""
    names = ["Colour_B34S34_Polygon5", "B3/S2-4", "MAPBARISEhIgIBISICAgIAAAA"]
    with warnings.catch_warnings(record=True, action="always") as caught:
        filters, seen = warnings.filters, list(warnings.filters)

        def parse(name):
            return defined_rule(name, None).states, warnings.filters is filters

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(parse, names * 200)) == [(6, True), (2, True), (2, True)] * 200
        assert (warnings.filters, caught) == (seen, [])
        for name in names:
            quadrat.load_rule(name)
        assert len(caught) == len(names)


@pytest.mark.slow
@pytest.mark.parametrize(
    "valid",
    [
        "B3/S2-i34q:T30+7,20",
        "g4b2s345h",
        "MAPBARISEhIgIBISICAgIAAAA/3",
        "W22:K30*,20",
        "ETPCA-7340",
        "Colour_B3S23_Edges-1x2-2x3",
        "R2,C0,M1,S7..10,B7..8,NM:P40,30",
        "R2,C2,S2-3,5,B3,N@891891L",
        "R1,C3,S2-6,B3,NW1111a1111,012H",
        "2,3,4,3,6",
        "B36/S23History|B2/SHistory",
        "2PCA4,0,2,4,12,8,5,9,7,1,6,10,11,3,13,14,15",
    ],
)
def test_mutated_spellings_give_a_rule_or_an_error(valid):
    draw, read = random.Random(valid), 0
    pieces = [*"0123456789,.-/:|*+@ _HLBSNRa", "", "", "\0", "\n", "²", "٣", "ß", "\ud800", "9" * 5000]
    for _ in range(150):
        text = list(valid)
        for _ in range(draw.choice([1, 1, 2])):
            place = draw.randrange(len(text))
            text[place] = draw.choice(["", text[place]]) + draw.choice(pieces)
        try:
            found = resolve_rule("".join(text))
        except quadrat.QuadratError:
            continue
        read += 1
        assert defined_rule(found.name, None) == found, "a rule is stored by its name"
    assert 0 < read < 150


@pytest.mark.slow
@pytest.mark.parametrize("letter", "aceijknqrtwyz")
def test_each_hensel_letter_matches_golly(golly, tmp_path, letter):
    counts = {"c": "1234567", "e": "1234567"}.get(letter) or (
        "4" if letter in "twz" else "345" if letter in "jqry" else "23456"
    )
    birth, survival = ("".join(f"{count}{minus}{letter}" for count in counts) for minus in ("", "-"))
    start = pattern(f"B{birth}/S{survival}", naive.soup(1, 2, 90, 90))
    quadrat.save(start, tmp_path / "start.rle")
    assert (normalised(cells_of(start.advanced(3))), start.rule.name) == bgolly(tmp_path / "start.rle", 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    "spelling",
    ["B4-qjrtwz/S2nic", "B2ceikn/S3-aceijk", "B2aceikn3/S4aceijkn", "b02a/s1e8", "W110", "B2a/S3-r/5"]
    # Golly 3.3 reads a hexagonal MAP in the documented order only in its Generations algorithm.
    + [name + "/3" * (len(name) == 25) for name in FAMILIES if name.startswith("MAP")],
)
def test_names_and_cells_match_golly(golly, tmp_path, spelling):
    start = pattern(spelling, naive.soup(1, 2, 30, 30))
    (tmp_path / "start.rle").write_text(quadrat.dumps(start).replace(start.rule.name, spelling))
    result = bgolly(tmp_path / "start.rle", 9, "QuickLife" if start.rule.states == 2 else "Generations")
    assert (normalised(cells_of(start.advanced(9))), start.rule.name) == result


@pytest.mark.slow
def test_hexagonal_letters_are_ortho_meta_and_para():
    ring = naive.RINGS["hexagonal"]
    for letters, places in {
        "2o": "01",
        "2m": "02",
        "2p": "03",
        "3o": "345",
        "3m": "134",
        "3p": "135",
        "4p": "1245",
    }.items():
        for other in (letters[0] + letter for letter in "omp"):
            born = pattern(f"B{other}/SH", {ring[int(place)]: 1 for place in places}).advanced(1)[0, 0]
            assert born == (other == letters)


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("B39/S23", "count 9 is above 8"),
        ("B7/S2H", "count 7 is above 6"),
        ("B1a/S", "no arrangement 1a"),
        ("B2a/SV", "takes no letters"),
        ("23/3/257", "from 2 to 256 states"),
        ("23/03/4", "can't have B0"),
        ("W23", "odd Wolfram number"),
        ("W256", "0 to 255"),
        ("MAPabc", "86 base64 digits"),
        ("Life-", "not found"),
        ("Conway+", "not found"),
        ("LeapLif", "did you mean LeapLife"),
        ("B456/S34L", "triangular Life-like family"),
        ("B2/S12LE", "triangular Life-like family"),
        ("B2/S1HT", "tripod Life-like family"),
        ("B2/S23/F0/K4/L2", "BSFKL family"),
        ("B2/S/D", "deficient family"),
        ("23/3/0-1-2", "extended Generations family"),
        ("R2,D0,S2-4,B3,NN", "deficient family"),
        ("b2s23dp", "deficient family"),
        ("R2,B4,S3-5,G0-1-2,NM", "extended Generations family"),
        ("b3s23d0-1-2", "extended Generations family"),
        ("R1,B3,S2-3,F0,K4,L2,NM", "BSFKL family"),
        ("R1,G3,L1,B3,S2-3,RB3,6,RS5,8,NM", "regenerating Generations family"),
        ("R2,I20,S6-9,B7-8,NM", "integer HROT family"),
        ("B30/M/S2030ll-0/C3", "multistate cyclic family"),
        ("R2,C2,S6-9,B7-8,NMSymbiosis", "Symbiosis family"),
        ("B36/S23DeadlyEnemies", "DeadlyEnemies family"),
        ("b3s23fc", "higher-range isotropic family"),
        ("B2e3/S23/NK", "higher-range isotropic family"),
        ("R1,C3,W14584", "higher-range one-dimensional family"),
        ("r2b64s00000a", "each followed by 6 hexadecimal digits"),
        ("xnosuchrule", "not found"),
        ("3D5..7/6", "three-dimensional family"),
        ("QuadLif", "did you mean QuadLife"),
        ("missing.rule", "no such rule file"),
        ("ETPCA-347", "four octal digits"),
        ("ETPCA-1347", "first and last digits"),
        ("Colour_Blob", "not a figure"),
        ("Colour_Polygon300", "2 to 255 vertices"),
        ("Colour_Edges-1x2-3x4", "no edges lead from colour 1 to colour 3"),
        ("Colour_Edges-1x2-straight", "no straight-line"),
        ("Colour_B03S23_Line", "can't have B0"),
        ("Colour_Polygon20_Polygon20", "400 live states"),
        ("Colour_B38S23_Polygon99", "too large"),
    ],
)
def test_bad_rules_name_the_cause(spelling, cause):
    with pytest.raises(quadrat.QuadratError, match=re.escape(cause)):
        quadrat.load_rule(spelling)


@pytest.mark.parametrize(
    ("name", "count"),
    [("Life", 8), ("B2/S34H", 12), ("W22", 2), ("W30", 1), ("WireWorld", 8), ("ETPCA-0347", 6)],
)
def test_numbers_of_symmetries(name, count):
    assert len(describe_rule(rule(name)).symmetries) == count


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_symmetries_and_recolourings_commute_with_the_naive_step(name):
    automaton, cells = automaton_of(rule(name)), naive.soup(1, rule(name).states)
    after = naive.run(FAMILIES[name], cells, 2)
    for symmetry in automaton.symmetries:
        turned = cells_of(transformed(pattern(name, cells), symmetry))
        assert naive.run(FAMILIES[name], turned, 2) == cells_of(transformed(pattern(name, after), symmetry))
    for states in automaton.recolourings:
        recoloured = {place: states[state] for place, state in cells.items()}
        assert naive.run(FAMILIES[name], recoloured, 2) == {place: states[state] for place, state in after.items()}
