"""History, Super and Investigator, von Neumann's rules, and alternating and partitioned rules."""

import pickle
import random
import re

import naive
import pytest
from families import pattern, rule
from naive import RINGS, generations_rule
from oracles import bgolly, cells_of, decode_rle, normalised, rows

import quadrat
from quadrat.api.rules import describe_rule, export_rule
from quadrat.hashlife.pattern import transformed
from quadrat.rules.named import LifeHistory
from quadrat.rules.rule import automaton_of, unmarked_rule
from quadrat.rules.rulefile import parse_rule_file

HEXAGONAL = generations_rule({2}, {3, 4}, ring=RINGS["hexagonal"])
VON_NEUMANN = generations_rule({1, 3}, {0, 1, 2}, ring=RINGS["vonNeumann"])
PCA_4 = [0, 2, 4, 12, 8, 5, 9, 7, 1, 6, 10, 11, 3, 13, 14, 15]
LOSSY = [0, *random.Random(1).choices(range(16), k=15)]


def pca(local):
    return ",".join(["2PCA4", *map(str, local)])


TRANSITIONS = {
    "LifeHistory": naive.super_rule(naive.LIFE),
    "B3/S2-i34qSuper": naive.super_rule(naive.tlife),
    "B2/S34HSuper": naive.super_rule(HEXAGONAL, RINGS["hexagonal"]),
    "B13/S012VHistory": naive.super_rule(VON_NEUMANN, RINGS["vonNeumann"]),
    "AntiLifeHistory": naive.super_rule(naive.LIFE),
    "LifeInvestigator": naive.investigator(naive.LIFE),
    "B2/S34HInvestigator": naive.investigator(HEXAGONAL, RINGS["hexagonal"]),
    "JvN29": naive.von_neumann(crossings=False),
    "Nobili32": naive.von_neumann(crossings=True),
    pca(PCA_4): naive.partitioned(PCA_4),
    pca(LOSSY): naive.partitioned(LOSSY),
}


def patchy_soup(seed, states):
    """Each patch has only a few states, so that parents often agree."""
    draw, cells = random.Random(seed), {}
    for patch in range(25):
        few = draw.choices(range(1, states), k=draw.randrange(1, 5))
        places = naive.soup(draw.random(), 2, 5, 5, left=patch % 5 * 5, top=patch // 5 * 5)
        cells |= {place: draw.choice(few) for place in places}
    return cells


@pytest.mark.slow
@pytest.mark.parametrize("name", TRANSITIONS)
def test_the_engine_matches_the_naive_step(name):
    for seed in range(3):
        cells = patchy_soup(seed, rule(name).states)
        assert cells_of(pattern(name, cells).advanced(3)) == naive.run(TRANSITIONS[name], cells, 3)


@pytest.mark.parametrize("name", TRANSITIONS)
def test_the_diagram_matches_the_naive_step(name):
    """The engine may run a circuit, but the diagram is what identifies and exports the rule."""
    draw, automaton = random.Random(name), automaton_of(rule(name))
    for _ in range(4000):
        few = [0, *draw.choices(range(automaton.states), k=3)]
        cells = {offset: draw.choice(few) for offset in naive.BLOCK} | {(0, 0): draw.randrange(automaton.states)}
        assert automaton.outcome(cells) == TRANSITIONS[name](lambda dx, dy, cells=cells: cells[dx, dy]), cells


@pytest.mark.slow
@pytest.mark.parametrize(
    "row", [row for row in rows("golly5_rules.csv") if not re.match(r"R?\d+,", row["rule"])], ids=lambda r: r["rule"]
)
def test_golly_5s_results(row):
    end = pattern(row["rule"], decode_rle(row["rle"])).advanced(int(row["generations"]))
    assert (end.population, *end.bbox[2:]) == (int(row["population"]), int(row["width"]), int(row["height"]))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["JvN29", "Nobili32", "Hutton32"])
def test_von_neumanns_rules_match_golly(golly, tmp_path, name):
    draw = random.Random(name)
    start = pattern(name, {(x, y): draw.randrange(1, rule(name).states) for x in range(200) for y in range(200)})
    quadrat.save(start, tmp_path / "start.rle")
    for generations in (1, 9):
        assert (
            normalised(cells_of(start.advanced(generations))) == bgolly(tmp_path / "start.rle", generations, "JvN")[0]
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["LifeHistory", "B2/S34HSuper", "LifeInvestigator", "LifeHistory|B2/SHistory"])
def test_marks_change_nothing(name):
    states = automaton_of(rule(name)).unmarked_states

    def stripped(cells):
        return {place: 1 for place, state in cells.items() if states[state]}

    cells = {place: state for place, state in patchy_soup(1, len(states)).items() if states[state] is not None}
    plain = pattern(unmarked_rule(rule(name)).name, stripped(cells))
    assert stripped(cells_of(pattern(name, cells).advanced(6))) == cells_of(plain.advanced(6)) != {}


def test_the_unmarked_rule_keeps_the_grid():
    assert unmarked_rule(rule("HighLifeSuper:T30,20")) == rule("HighLife:T30,20")
    assert unmarked_rule(rule("Life")) is None


def test_an_older_pickle_of_life_history_opens_whole():
    old = LifeHistory.__new__(LifeHistory)
    vars(old).update(states=7)
    opened = pickle.loads(pickle.dumps(old))
    assert (opened.digest, opened.unmarked.name) == (rule("LifeHistory").digest, "B3/S23")


@pytest.mark.parametrize("name", ["HighLifeHistory", "B13/S012VSuper", "LifeInvestigator", "Nobili32", pca(PCA_4)])
def test_an_exported_rule_is_recognised(name):
    copy = parse_rule_file(export_rule(name).text.replace("@RULE ", "@RULE Copy-"))
    assert (copy, describe_rule(copy).built_in) == (rule(name), rule(name).name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "even", "odd"),
    [
        ("B3/S1237|B2/S", generations_rule({3}, {1, 2, 3, 7}), generations_rule({2}, ())),
        ("B13/S012V|tlife", VON_NEUMANN, naive.tlife),
        ("345/2/4|23/3/4", generations_rule({2}, {3, 4, 5}, 4), generations_rule({3}, {2, 3}, 4)),
    ],
)
def test_alternating_rules_match_the_naive_steps(name, even, odd):
    cells = naive.soup(1, rule(name).states)
    for start, generations in ((0, 1), (1, 1), (0, 12), (3, 13)):
        expected = naive.run_alternating(even, odd, cells, start, generations)
        assert cells_of(pattern(name, cells, start).advanced(generations)) == expected


def test_the_identity_of_an_alternating_rule():
    assert rule("Life|Life") == rule("Life")
    assert len({rule(name) for name in ("Life|Seeds", "Seeds|Life", "Life", "Seeds")}) == 4
    assert rule("Life|Seeds").digest == "b2e61257c0848f40de4df7f70f8b0b4d", (
        "digests are stored, so they must never change"
    )


def test_a_reversible_partitioned_rule_runs_backwards():
    start = pattern("PCA_4", naive.soup(1, 16))
    assert start.advanced(37).advanced(-30) == start.advanced(7)
    assert not rule(pca(LOSSY)).reversible


@pytest.mark.filterwarnings("ignore:.*no mirror symmetry")
def test_a_partitioned_mirror_image_lives_in_the_mirror_rule():
    start, mirror = pattern("PCA_4", naive.soup(1, 16)), automaton_of(rule("PCA_4")).mirror_name
    transition = naive.partitioned(automaton_of(rule(mirror)).local)
    for direction in ("left-right", "diagonal"):
        expected = naive.run(transition, cells_of(start.flipped(direction)), 3)
        assert cells_of(start.advanced(3).flipped(direction)) == expected


@pytest.mark.parametrize(("name", "count"), [("PCA_1", 8), ("PCA_4", 4), (pca(LOSSY), 1)])
def test_particles_turn_with_a_partitioned_pattern(name, count):
    automaton, start = automaton_of(rule(name)), pattern(name, naive.soup(1, 16))
    transition = naive.partitioned(automaton.local)
    after = pattern(name, naive.run(transition, cells_of(start), 2))
    commuting = [
        motion
        for motion in automaton.motions
        if naive.run(transition, cells_of(transformed(start, motion)), 2) == cells_of(transformed(after, motion))
    ]
    assert (tuple(commuting), len(commuting)) == (automaton.symmetries, count)


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("WireWorldHistory", "History goes on a two-state rule"),
        ("R2,C0,S6-9,B7-8Super", "Super goes on a two-state rule of the nine nearest cells"),
        ("B03/S23History", "background flashes"),
        ("NoSuchHistory", "not found"),
        ("Life|Seeds|Life", "only two rules"),
        ("Life|Xyzzy", "'Xyzzy' is not a built-in rule"),
        ("Life|B03/S23", "it has B0"),
        ("Life|/2/3", "2 and 3 states"),
        ("Life|B2/S34H", "square and hexagonal"),
        ("WireWorld|345/2/4", "WireWorld can't alternate"),
        ("R1,C0,S2-3,B3|R1,C0,S,B2", "HROT notation can't alternate"),
        ("LifeHistory|23/3/7", "both halves"),
        ("2PCA4,0,1,2", "sixteen numbers"),
        (pca([1] * 16), "must be 0"),
    ],
)
def test_bad_rules_name_the_cause(spelling, cause):
    with pytest.raises(quadrat.QuadratError, match=re.escape(cause)):
        quadrat.load_rule(spelling)


@pytest.mark.parametrize("name", ["Life|Seeds", "ETPCA-7430"])
def test_a_rule_with_two_phases_has_no_rule_file(name):
    with pytest.raises(quadrat.QuadratError, match="even and odd generations"):
        export_rule(name)
