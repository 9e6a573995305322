"""`solve catalyst`, against trying every placement and against known reactions."""

import functools
import itertools
import re

import naive
import naive_catalysts
import pytest
from catalogs import empty_catalog
from naive_catalysts import EveryPlacement, life, placements, stepper
from oracles import answer, cells_of, command, refusal
from typer.testing import CliRunner

import quadrat
from quadrat import Appearance, Catalyst
from quadrat.commands.app import app
from quadrat.search.catalyst import job, tree
from quadrat.search.catalyst.job import CatalystJob

HERSCHEL, PI = "o$3o$obo$2bo!", "3o$obo$obo!"
EATER, BLOCK, TUB, BLINKER = "2o$obo$2bo$2b2o!", "2o$2o!", "bo$obo$bo!", "3o!"


def solved(catalog, active, *catalysts, rule="Life", **asked):
    patterns = [quadrat.load(each, rule=rule) if isinstance(each, str) else each for each in catalysts]
    start = quadrat.load(active, rule=rule) if isinstance(active, str) else active
    return catalog.solve_catalyst(start, patterns, **{"workers": 1} | asked)


def recoveries(result):
    assert result.complete
    found = {frozenset(cells_of(quadrat.load(each.catalysts_rle)).items()): each.recovered for each in result.finds}
    assert len(found) == len(result.finds)
    return found


def forms(runs, step=life, period=1, stride=1, rule="Life"):
    """Return the phases of each different image of a pattern under the square's symmetries, from each phase on."""
    found = {}
    for swap, a, b in itertools.product((False, True), (1, -1), (1, -1)):
        cells = cells_of(quadrat.load(runs, rule=rule)).items()
        image = naive_catalysts.packed({((a * y, b * x) if swap else (a * x, b * y)): state for (x, y), state in cells})
        phases = list(map(naive_catalysts.unpacked, itertools.accumulate(range(period - 1), step, initial=image)))
        for first in range(0, period, stride):
            left, top = map(min, zip(*phases[first], strict=True))
            shape = frozenset((x - left, y - top, state) for (x, y), state in phases[first].items())
            found[shape] = phases[first:] + phases[:first]
    return list(found.values())


@pytest.mark.slow
@pytest.mark.parametrize("temporary", [False, True])
def test_one_catalyst_agrees_with_every_placement(catalog, temporary):
    everywhere = list(placements(forms(EATER) + forms(BLOCK) + forms(BLINKER, period=2), (-9, -5, 17, 18)))
    oracle = EveryPlacement(life, cells_of(quadrat.load(HERSCHEL)), 22, stable=3, temporary=temporary)
    expected = oracle.finds(everywhere, 1)
    result = solved(catalog, HERSCHEL, EATER, BLOCK, BLINKER, generations=22, stable=3, temporary=temporary)
    assert recoveries(result) == expected and len(expected) > 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("active", "catalysts", "region", "count", "asked"),
    [
        ("bo$2bo$3o6$bo$2bo$3o!", (EATER,), (5, 4, 1, 11), 2, {"generations": 12, "stable": 3}),
        (PI, (BLOCK, TUB), (-6, -5, 15, 5), 2, {"generations": 16, "stable": 2, "temporary": True}),
        (PI, (BLOCK, BLINKER), (-5, -3, 13, 3), 2, {"generations": 14, "stable": 1, "temporary": True}),
        (PI, (BLOCK,), (-5, -4, 12, 6), 3, {"generations": 10, "stable": 1, "temporary": True}),
    ],
)
def test_several_catalysts_agree_with_every_placement(catalog, active, catalysts, region, count, asked):
    listed = [form for each in catalysts for form in forms(each, period=2 if each == BLINKER else 1)]
    expected = EveryPlacement(life, cells_of(quadrat.load(active)), **asked).finds(
        list(placements(listed, region)), count, 8
    )
    result = solved(catalog, active, *catalysts, count=count, region=region, max_active=8, **asked)
    assert recoveries(result) == expected and any(each.count == count for each in result.finds)


def test_two_catalysts_that_are_touched_only_together_are_found(catalog):
    """The dot dies at once, but it and a tip of each tub give birth to a cell."""
    dot, tubs = {(0, 0): 1}, [cells for (cells,) in placements(forms(TUB), (-3, -3, 7, 7))]
    idle = [cells for cells in tubs if naive.run(naive.LIFE, cells | dot, 1) == cells and (0, 0) not in cells]
    pairs = (first | second for first, second in itertools.combinations(idle, 2))
    expected = {
        frozenset(both.items())
        for both in pairs
        if len(both) == 8 and naive.run(naive.LIFE, both, 1) == both != naive.run(naive.LIFE, both | dot, 1)
    }
    result = solved(catalog, "o!", TUB, count=2, region=(-3, -3, 7, 7), sacrificial=True, generations=1, stable=1)
    assert expected and expected <= set(recoveries(result))


def flashing(transition):
    """Return the two transitions of a B0 rule, for cells that differ from the background."""
    return lambda at: 1 - transition(at), lambda at: transition(lambda dx, dy: 1 - at(dx, dy))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "transitions", "active", "catalyst", "period"),
    [
        ("QuadLife", [naive.coloured(naive.quadlife_child)], ".A$2.B$CDA!", "2A$A.B$2.C$2.2D!", 1),
        ("345/2/4", [naive.generations_rule({2}, {3, 4, 5}, 4)], "CBA$CBA!", ".A$3A$.A!", 1),
        ("B017/S01", flashing(naive.generations_rule({0, 1, 7}, {0, 1})), "3o$o!", "2o$2o!", 2),
    ],
)
def test_other_rules_agree_with_every_placement(catalog, rule, transitions, active, catalyst, period):
    step, region, asked = stepper(*transitions), (3, 1, 3, 5), {"generations": 9, "stable": 1, "temporary": True}
    placed = list(placements(forms(catalyst, step, period, len(transitions), rule), region))
    expected = EveryPlacement(step, cells_of(quadrat.load(active, rule=rule)), **asked).finds(placed, 1)
    assert recoveries(solved(catalog, active, catalyst, rule=rule, region=region, **asked)) == expected and expected


@pytest.mark.slow
def test_a_table_too_large_for_a_circuit_finds_the_same(catalog, tmp_path, monkeypatch):
    """The far dot puts the pi at the edge of a column, so that cells cross between words."""
    wide, asked = "3o$obo$obo29$60bo!", {"generations": 14, "stable": 2, "temporary": True}
    with_kernel = solved(catalog, wide, EATER, **asked)
    monkeypatch.setattr(tree, "kernel_for", lambda phase: None)
    with empty_catalog(tmp_path / "other.db") as other:
        assert solved(other, wide, EATER, **asked) == with_kernel
    assert recoveries(with_kernel) == recoveries(solved(catalog, PI, EATER, **asked)) != {}


@pytest.mark.slow
def test_the_herschel_and_an_eater(catalog):
    result = solved(catalog, HERSCHEL, EATER, generations=40)
    endings = {quadrat.identify(quadrat.load(group.ending_rle), max_generation=1).apgcode for group in result.groups}
    assert {"xs4_33", "xs6_696"} <= endings
    for find in result.finds:
        eater, cells = (cells_of(quadrat.load(text)) for text in (find.catalysts_rle, find.rle))
        assert cells == eater | cells_of(quadrat.load(HERSCHEL))
        assert not naive_catalysts.packed(eater) & ~advanced(cells, find.recovered)
        assert find.hit_again is None or find.hit_again > 40


def advanced(cells, generations):
    return functools.reduce(life, range(generations), naive_catalysts.packed(cells))


def test_an_eater_that_is_whole_for_a_moment_is_found_only_if_that_is_enough(catalog):
    """It is touched in generation 59 and whole in 60, but bgolly too shows it destroyed from 62 on."""
    both = quadrat.load("2o$obo$2bo$2b2o5$6bo$6b3o$6bobo$8bo!").shifted(-6, -8)
    brief = solved(catalog, HERSCHEL, EATER, region=(-5, -7, 1, 1), stable=1, temporary=True)
    (find,) = (find for find in brief.finds if quadrat.load(find.rle) == both)
    assert (find.recovered, find.hit_again, find.is_whole_at_end) == (60, 61, False)
    assert not solved(catalog, HERSCHEL, EATER, region=(-5, -7, 1, 1)).finds


def test_the_cap_on_finds_is_named(catalog, monkeypatch):
    monkeypatch.setattr(job, "MAX_FINDS", 2)
    assert solved(catalog, "glider", EATER, generations=20).capped_at == 2
    done = CliRunner().invoke(app, f"solve catalyst glider --with {EATER} -g 20 --workers 1 --catalog {catalog.path}")
    assert "stopped at 2 finds, the most that it keeps" in done.stdout


def test_a_glider_is_followed_however_far_it_goes(catalog):
    far = quadrat.load("glider").shifted(10**8, 0)
    result = solved(catalog, far, EATER, generations=900, region=(10**8 + 200, 200, 6, 6))
    assert any(quadrat.load(group.ending_rle).population == 0 for group in result.groups)
    assert all(find.recovered > 750 for find in result.finds)


@pytest.mark.slow
def test_what_must_appear_agrees_with_find(catalog):
    bee, asked = quadrat.load("2o$2bo$3bo$3bo$3bo$2bo$2o!"), {"generations": 40, "temporary": True, "stable": 3}
    unfiltered = solved(catalog, bee, BLOCK, **asked).finds
    part = quadrat.load(unfiltered[0].rle).advanced(32) - quadrat.load(unfiltered[0].catalysts_rle)
    for wanted in (
        Appearance(part, generations=32, at=part.bbox[:2]),
        Appearance(part.rotated(), generations=(32, 32)),
    ):
        expected = [
            find.rle
            for find in unfiltered
            for rest in [quadrat.load(find.rle).advanced(32) - quadrat.load(find.catalysts_rle)]
            if any(
                wanted.at in (None, (match.x, match.y))
                for match in rest.find(wanted.pattern, orientations=not wanted.at)
            )
        ]
        assert [find.rle for find in solved(catalog, bee, BLOCK, shows=wanted, **asked).finds] == expected
        assert 0 < len(expected) < len(unfiltered)


def test_the_bounds_on_touch_population_and_spread(catalog):
    asked = {"count": 2, "generations": 12, "stable": 2, "temporary": True}
    expected = []
    for find in (everything := solved(catalog, PI, BLOCK, **asked).finds):
        cells, blocks = cells_of(quadrat.load(find.rle)), cells_of(quadrat.load(find.catalysts_rle))
        is_late = advanced(cells, 2) == advanced(cells_of(quadrat.load(PI)), 2) | naive_catalysts.packed(blocks)
        is_small = all(advanced(cells, time).bit_count() <= 28 for time in range(find.recovered + 2))
        _, _, width, height = quadrat.load(find.catalysts_rle).bbox
        if is_late and is_small and width <= 11 and height <= 5:
            expected.append(find.rle)
    bounded = solved(catalog, PI, BLOCK, earliest=3, max_population=28, spread=(10, 4), **asked)
    assert sorted(find.rle for find in bounded.finds) == sorted(expected) and 0 < len(expected) < len(everything)


@pytest.mark.slow
def test_catforces_list_gives_limits_and_masks(catalog, tmp_path):
    """The forbidden masks are the glider that the eater is about to eat. That leaves only boat-bits, of 5 cells."""
    eater = "cat 2o$o$b3o$3bo 10 -2 -2 *"
    glider, path = quadrat.load("glider"), tmp_path / "list"

    def populations_left(text):
        path.write_text(f"=Eaters=\r\npat 3o\r\n{text}\r\n", newline="")
        result = catalog.solve_catalyst(glider, quadrat.load_catalysts(path), generations=30, earliest=12, workers=1)
        return {quadrat.load(group.ending_rle).population for group in result.groups}

    assert populations_left(f"{eater} locus 2o$o! -2 -2 transparent") == {0, 5}
    assert populations_left(
        f"{eater} forbidden bo$2bo$3o2$3b2o$3bo$4b3o$6bo! -5 -6 forbidden 2bo$obo$b2o2$3b2o$3bo$4b3o$6bo! -5 -6"
    ) == {5}
    assert populations_left(f"{eater} required 2o$o$b3o$3bo! -2 -2") == {5}
    assert populations_left(eater.replace("10", "0")) == set()
    for fault, message in (
        (" required o! 1", "line 3: expected a number"),
        (" wobbly", "'wobbly' is not an attribute"),
    ):
        with pytest.raises(quadrat.FormatError, match=message):
            populations_left(eater + fault)


@pytest.mark.slow
def test_the_finds_are_the_same_wherever_it_stops_or_runs(catalog, tmp_path, monkeypatch):
    from distributed import LocalCluster

    asked = {"count": 3, "generations": 10, "stable": 1, "temporary": True, "region": (-5, -4, 12, 6)}
    whole = solved(catalog, PI, BLOCK, **asked)
    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "processes": False,
        "dashboard_address": None,
        "silence_logs": 50,
    }
    monkeypatch.setattr(tree, "EFFORT", 5000)
    monkeypatch.setattr(CatalystJob, "largest_shard", 37)
    with (
        empty_catalog(tmp_path / "other.db") as other,
        LocalCluster(host="127.0.0.1", protocol="tcp", **options) as cluster,
    ):
        first = solved(other, PI, BLOCK, limit=2, **asked)
        assert first.finds == whole.finds[:2] and not first.complete and first.searched < 1
        assert solved(other, PI, BLOCK, scheduler=cluster.scheduler_address, **asked) == whole


@pytest.mark.slow
def test_the_command_names_its_bounds():
    words = (
        "solve",
        "catalyst",
        HERSCHEL,
        "--with",
        "eater",
        "block",
        "-g",
        20,
        "--shows",
        "beehive@15..25",
        "--workers",
        1,
    )
    result = answer(*words)
    assert result["complete"] and len(result["bounds"]["catalysts"]) == 2
    assert quadrat.load(result["groups"][0]["ending_rle"]).population == 6
    text = command(*words).stdout
    assert quadrat.load(text.partition("\n\n")[0]) == quadrat.load(result["finds"][0]["rle"])
    assert "no other with up to 1 catalyst from the 2 given, touched from generation 0 to 20" in text
    assert "is neither in B3/S23" in refusal("solve", "catalyst", "pi", "--with", "glider")


@pytest.mark.parametrize("rule", ["BBM", "R2,C0,M0,S5..9,B7..8,NM", "R1,C0,M0,S3..5,B4..4,NL", "B3/S23:T20,20"])
def test_other_families_are_refused_by_name(catalog, rule):
    with pytest.raises(quadrat.QuadratError, match=re.escape(quadrat.load_rule(rule).name)):
        solved(catalog, PI, BLOCK, rule=rule)


@pytest.mark.parametrize(
    ("catalysts", "asked", "message"),
    [
        ((), {}, "at least one catalyst"),
        ((BLOCK,), {"count": 0}, "from 1 to 5"),
        ((BLOCK,), {"spread": (3,)}, "a spread is"),
        ((BLOCK,), {"shows": "glider"}, "give a Pattern"),
        ((BLOCK,), {"shows": Appearance(quadrat.load(BLOCK), generations=200)}, "generations 0 to 109"),
        (("2o70b2o$2o70b2o!",), {}, "up to 60 cells across"),
        ((Catalyst(quadrat.load(BLOCK), orientations="?"),), {}, "orientations are one of"),
    ],
)
def test_bad_arguments_are_refused(catalog, catalysts, asked, message):
    with pytest.raises(quadrat.QuadratError, match=message):
        solved(catalog, PI, *catalysts, **asked)
