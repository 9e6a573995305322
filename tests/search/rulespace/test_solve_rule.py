"""`solve rule`. It answers to naive runs in every rule of a small family, and to EnumPattEvo."""

import itertools
import random
from collections import Counter

import naive
import pytest
from oracles import answer, cells_of, command, normalised
from typer.testing import CliRunner

import quadrat
from quadrat.commands.app import app
from quadrat.jobs import listing
from quadrat.rules.rule import automaton_of
from quadrat.search.rulespace import job, worker
from quadrat.search.rulespace.job import RuleSearchJob


def motion(step, cells, cols, rows, longest):
    """The period and displacement, if the cells come back without outgrowing the box."""
    later = cells
    for period in range(1, longest + 1):
        later = step(later)
        spans = [max(along) - min(along) for along in zip(*later, strict=True)]
        if not later or spans[0] >= cols or spans[1] >= rows:
            return None
        if normalised(later) == normalised(cells):
            return period, tuple(new - old for new, old in zip(min(later), min(cells), strict=True))
    return None


def counts_of(name):
    return {(half[0], int(digit)) for half in name.split("/") for digit in half[1:]}


@pytest.mark.slow
@pytest.mark.parametrize(("rle", "cols", "rows"), [("3o$bo!", 5, 4), ("bo$2bo$3o!", 4, 4)])
def test_life_like_rules_agree_with_naive_runs(catalog, rle, cols, rows):
    pattern = quadrat.load(rle)
    result = catalog.solve_rule(pattern, cols=cols, rows=rows, max_period=6, family="life-like", workers=1)
    ranges = [(counts_of(each.min_rule), counts_of(each.max_rule), each) for each in result.finds]
    draw, every = random.Random(0), sorted(counts_of("B12345678/S012345678"))
    ends = [end for least, most, _ in ranges for end in (least, most)]
    neighbours = [end ^ {draw.choice(every)} for end in ends for _ in range(3)]
    for rule in [*ends, *neighbours, *({each for each in every if draw.random() < 0.3} for _ in range(400))]:
        transition = naive.generations_rule(*({count for half, count in rule if half == which} for which in "BS"))
        expected = motion(lambda cells: naive.run(transition, cells, 1), cells_of(pattern), cols, rows, 6)  # noqa: B023
        found = [(each.period, each.displacement) for least, most, each in ranges if least <= rule <= most]
        assert found == ([expected] if expected else []), rule
    assert result.complete and len(ranges) > 3


@pytest.mark.slow
@pytest.mark.parametrize("name", ["etpca-glider", "etpca-rotator"])
def test_etpcas_agree_with_naive_runs_in_every_one(catalog, name):
    pattern, expected, found = quadrat.load(name), {}, {}
    for digits in map("".join, itertools.product("0", "01234567", "01234567", "07")):
        transition = naive.etpca(digits)
        if moves := motion(lambda cells: naive.run(transition, cells, 1), cells_of(pattern), 6, 6, 50):  # noqa: B023
            expected[digits] = moves
    for each in catalog.solve_rule(pattern, rows=6, cols=6, max_period=50, workers=1).finds:
        choices = zip(each.min_rule[-4:], each.max_rule[-4:], ["0", "01234567", "01234567", "07"], strict=True)
        for digits in itertools.product(*(least if least == most else free for least, most, free in choices)):
            found["".join(digits)] = each.period, each.displacement
    assert found == expected and "0347" in found


def test_espcas_agree_with_naive_runs(catalog):
    """The two particles are about to meet head on."""
    pattern, draw = quadrat.load("H.B!", rule="ESPCA-02c5bf"), random.Random(0)
    finds = catalog.solve_rule(pattern, rows=4, cols=4, max_period=6, workers=1).finds
    ends = [name for each in finds[:: len(finds) // 4] for name in (each.min_rule, each.max_rule)]
    any_digit = "0123456789abcdef"
    others = ["ESPCA-0" + "".join(map(draw.choice, ["1248", any_digit, "05af", any_digit, "0f"])) for _ in range(30)]
    for name in [*ends, *others]:
        transition = naive.partitioned(automaton_of(quadrat.load_rule(name)).local)
        expected = motion(lambda cells: naive.run(transition, cells, 1), cells_of(pattern), 4, 4, 6)  # noqa: B023
        ranges = (each for each in finds if all(map(admits, each.min_rule, each.max_rule, name)))
        assert [(each.period, each.displacement) for each in ranges] == ([expected] if expected else []), name


def admits(least, most, digit):
    return least != most or digit == least


@pytest.mark.slow
def test_the_ranges_are_those_of_enumpattevo(catalog):
    """The periods are from its output for `-p 'obo!' -b 5 5 -g 10000`."""
    result = catalog.solve_rule(quadrat.load("obo!"), rows=5, cols=5, workers=1)
    periods = Counter(each.period for each in result.finds)
    assert len(result.finds) == 527 and result.complete and (max(periods), periods[42], periods[30]) == (42, 3, 26)
    for each in result.finds[50::100]:
        found = quadrat.identify(quadrat.load("obo!", rule=each.min_rule))
        assert (found.period, found.min_rule, found.max_rule) == (each.period, each.min_rule, each.max_rule)


@pytest.mark.slow
def test_the_finds_are_the_same_wherever_it_stops(catalog, monkeypatch):
    asked = {"pattern": quadrat.load("3o$bo!"), "rows": 3, "cols": 4, "max_period": 3, "workers": 1}
    whole = catalog.solve_rule(**asked).finds
    with quadrat.open_catalog(catalog.path.with_name("other.db")) as other:
        monkeypatch.setattr(worker, "EFFORT", 3)
        monkeypatch.setattr(listing, "PAGE", 3)
        monkeypatch.setattr(RuleSearchJob, "largest_shard", 2**101 // 97)
        first = other.solve_rule(**asked, limit=2)
        assert first.finds == whole[:2] and not first.complete and first.searched < 1
        assert other.solve_rule(**asked).finds == whole and len(set(whole)) == len(whole) > 10
        assert other.solve_rule(**asked).finds == whole


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "family", "side", "period"),
    [("3o$bo!", "isotropic", 4, 3), ("bo$2bo$3o!", "life-like", 7, 4), ("etpca-rotator", "etpca", 8, 42)],
)
def test_looking_ahead_to_the_last_period_loses_no_range(catalog, pattern, family, side, period):
    """With a longer period allowed, nothing is cut short in these generations."""
    asked = {"pattern": quadrat.load(pattern), "rows": side, "cols": side, "family": family, "workers": 1}
    finds, longer = (catalog.solve_rule(**asked, max_period=most).finds for most in (period, period + 1))
    assert finds == tuple(each for each in longer if each.period <= period)
    assert any(each.period == period for each in finds)


def test_the_cap_on_finds_is_named(catalog, monkeypatch):
    monkeypatch.setattr(job, "MAX_FINDS", 4)
    asked = {"pattern": quadrat.load("3o$bo!"), "rows": 3, "cols": 4, "max_period": 2, "workers": 1}
    capped, limited = catalog.solve_rule(**asked, limit=0), catalog.solve_rule(**asked, limit=3)
    assert (len(capped.finds), capped.capped_at, capped.complete) == (4, 4, False)
    assert limited.capped_at is None and not limited.complete
    done = CliRunner().invoke(app, f"solve rule 3o$bo! --rows 3 --cols 4 --max-period 2 --catalog {catalog.path}")
    assert "stopped at 4 finds, the most that it keeps" in done.stdout


@pytest.mark.slow
def test_the_command_names_its_bounds():
    words = "solve", "rule", "3o$bo!", "--rows", 3, "--cols", 3, "--speed", "c/2", "--workers", 1
    result = answer(*words)
    assert result["complete"] and result["bounds"]["max_period"] == 2
    assert {(each["period"], sum(map(abs, each["displacement"]))) for each in result["finds"]} == {(2, 1)}
    assert "no other in 3 columns and 3 rows, at c/2, in isotropic rules" in command(*words).stdout


@pytest.mark.parametrize(
    ("pattern", "asked", "message"),
    [
        ("glider", {"rows": 2}, "doesn't fit"),
        ("glider", {"cols": 29}, "from 1 to 28"),
        ("glider", {"family": "hex"}, "the family is isotropic"),
        ("glider", {"speed": "c/5", "max_period": 4}, "over the maximum"),
        ("etpca-glider", {"family": "isotropic"}, "which isotropic rules lack"),
        ("x = 2, y = 1, rule = WireWorld\nAB!", {}, "WireWorld is in no family"),
        ("x = 0, y = 0\n!", {}, "empty"),
    ],
)
def test_what_cannot_be_done_is_refused(catalog, pattern, asked, message):
    with pytest.raises(quadrat.QuadratError, match=message):
        catalog.solve_rule(quadrat.load(pattern), **{"rows": 5, "cols": 5} | asked)
