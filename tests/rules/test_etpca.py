import itertools
import re

import naive
import pytest
from families import pattern, rule
from oracles import cells_of, rows

import quadrat
from quadrat.api.rules import describe_rule
from quadrat.rules.rule import automaton_of


def truly(identifier, held, start, generations):
    """Run the true cells, background and all, on a torus, and give those that differ from the background."""

    def background(generation):
        return 63 if identifier[3] == "7" or generation % 2 else 0

    side = 14 + 2 * generations
    places = list(itertools.product(range(-side // 2, side // 2), repeat=2))
    cells = {place: held.get(place, 0) ^ background(start) for place in places}
    cells = naive.run_bounded(
        naive.etpca(identifier), cells, generations, side, side, lambda x, y: (x % side, y % side)
    )
    after = {place: cells.get(place, 0) ^ background(start + generations) for place in places}
    return {place: state for place, state in after.items() if state}


@pytest.mark.slow
@pytest.mark.parametrize("identifier", ["7347", "7430", "7160", "7520", "7000", "7257"])
@pytest.mark.parametrize("start", [0, 1])
def test_a_full_or_blinking_background_is_held_complemented(identifier, start):
    cells = naive.soup(2, 64, 6, 6)
    assert cells_of(pattern(f"ETPCA-{identifier}", cells, start).advanced(5)) == truly(identifier, cells, start, 5)


@pytest.mark.slow
def test_every_reversible_id_has_phases_that_undo_its_own():
    reversible = [row["id"] for row in rows("etpca_rules.csv") if row["reversible"] == "1"]
    assert len(reversible) == 36
    cells = naive.soup(3, 64, 4, 4)
    for identifier in reversible:
        automaton = automaton_of(rule(f"ETPCA-{identifier}"))
        for forwards, backwards in zip(automaton.phases, automaton.inverse.phases[::-1], strict=True):
            after = naive.run(naive.etpca(forwards.identifier), cells, 1)
            assert naive.run(naive.of_outcome(backwards.outcome), after, 1) == cells


@pytest.mark.parametrize("name", ["ETPCA-7430", "ETPCA-7160:T20,20"])
def test_a_blinking_rule_runs_backwards_from_either_parity(name):
    start = pattern(name, naive.soup(1, 64, 6, 6))
    for far, back in itertools.product((8, 9), (3, 4)):
        assert start.advanced(far).advanced(-back) == start.advanced(far - back)


@pytest.mark.parametrize(("identifier", "period"), [("0157", 6), ("0267", 2)])
def test_the_period_of_one_particle_pins_the_order_of_the_digits(identifier, period):
    start = pattern(f"ETPCA-{identifier}", {(0, 0): 1})
    assert [t for t in range(1, 7) if start.advanced(t) == start] == list(range(period, 7, period))


@pytest.mark.slow
@pytest.mark.parametrize("row", rows("etpca_rules.csv"), ids=lambda row: row["id"])
def test_all_256_ids(row):
    name = f"ETPCA-{row['id']}"
    cells = naive.soup(1, 64, 6, 6)
    if row["background"] == "quiescent":
        assert cells_of(pattern(name, cells).advanced(5)) == naive.run(naive.etpca(row["id"]), cells, 5)
    else:
        # The engine runs the phases, which are other ids in this test.
        held = cells
        for generation in range(2):
            phases = automaton_of(rule(name)).phases
            held = naive.run(naive.etpca(phases[generation % len(phases)].identifier), held, 1)
        assert held == truly(row["id"], cells, 0, 2)
    assert rule(name).reversible == (row["reversible"] == "1")
    facts = describe_rule(rule(name))
    assert (facts.kernel, len(facts.symmetries)) == (
        "circuit",
        12 if row["mirror_id"] == row["id"] else 6,
    )


@pytest.mark.parametrize("row", rows("etpca_objects.csv"), ids=lambda row: row["name"])
def test_moritas_objects(row):
    start = quadrat.load(row["rle"], rule="ETPCA-0347")
    for index, entry in enumerate(row["particles_by_generation"].split()):
        generation, count = re.findall(r"\d+", entry) if "=" in entry else (index, entry)
        assert sum(state.bit_count() for *_, state in start.advanced(generation).cells()) == int(count)
    if row["period"]:
        assert start.advanced(int(row["period"])) == start.shifted(int(row["dx"]), int(row["dy"]))


def test_the_glider_turns_into_six_directions():
    glider = quadrat.load("etpca-glider")
    for turn, direction in enumerate([(1, 0), (1, 1), (0, 1), (-1, 0), (-1, -1), (0, -1)]):
        assert glider.rotated(60 * turn).advanced(6) == glider.rotated(60 * turn).shifted(*direction)
    with pytest.raises(quadrat.QuadratError, match="multiples of 60"):
        glider.rotated(90)


@pytest.mark.filterwarnings("ignore:.*no mirror symmetry")
def test_a_mirror_image_lives_in_the_mirror_rule():
    start = pattern("ETPCA-0347", naive.soup(1, 64))
    for direction in ("left-right", "top-bottom", "diagonal"):
        mirrored = start.flipped(direction).with_rule("ETPCA-0617").advanced(9)
        assert cells_of(mirrored) == cells_of(start.advanced(9).flipped(direction))


def test_the_pasted_page_loads_as_it_is(shared):
    (page,) = (shared / "sources").glob("000_*")
    loaded = quadrat.load_rule(page)
    assert (loaded, loaded.name, describe_rule(loaded).family) == (rule("ETPCA-0347"), "ETPCA-0347", "ETPCA")
    assert (loaded.palette[1], loaded.palette[63]) == ((0, 128, 96), (255, 255, 192))


def test_the_generated_rule_is_the_pages_table_on_every_input(shared):
    """The rows cover all 64^5 inputs, so it is enough that each row's whole product of sets has its outcome."""
    text = next((shared / "sources").glob("000_*")).read_text()
    sets = {name: [int(s) for s in body.split(",")] for name, body in re.findall(r"var (\w+)=\{(.*?)\}", text)}
    table = re.findall(r"(cd\d\d), (b\d), (a\d), (e\d), (f\d), (\d+)", text)
    assert len({row[:5] for row in table}) == 64
    for a, b in itertools.combinations(sets, 2):
        assert a[0] != b[0] or not set(sets[a]) & set(sets[b])
    assert sum(map(len, sets.values())) == 5 * 64
    diagram = automaton_of(rule("ETPCA-0347")).diagram
    for *names, outcome in table:
        allowed = dict(zip([(0, 0), *naive.RINGS["vonNeumann"]], names, strict=True))
        reached = {diagram.root}
        while nodes := {reference for reference in reached if reference >= 64}:
            reached -= nodes
            for depth, children in (diagram.nodes[node - 64] for node in nodes):
                reached |= {children[state] for state in sets[allowed[diagram.order[depth]]]}
        assert reached == {int(outcome)}


def test_moritas_disorder_shrinks_to_one_particle(shared):
    path = shared / "public/morita/one_particle_from_disordered_pattern.rle"
    for override in (None, rule("ETPCA-0347")):
        assert [state.bit_count() for *_, state in quadrat.load(path, rule=override).advanced(1000).cells()] == [1]
