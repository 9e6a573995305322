"""What the starter catalog says was found in the ETPCAs, run by other programs."""

import naive
import naive_census
import naive_etpca
import pytest
from oracles import bgolly, cells_of

import quadrat
from quadrat.catalog import starter
from tools import survey

MORITAS = naive.etpca("0347")
RECORD = ".A2$B$3.D!"
# Each starts with a glider that heads east. Then come the headings of those that leave, and the periods of what stays.
REACTIONS = {
    "Backward turn": (["west"], [1]),
    "U-turn": (["west"], [1] * 4),
    "Left turn": (["north-west"], [1] * 2),
    "Right turn": (["south-west"], [1] * 2),
    "Right turn by 60 degrees": (["south-east"], [1] * 2),
    "Two gliders from a rotator": (["north-east", "south-east"], [42]),
    "Two gliders and nothing else": (["south-west", "west"], []),
    "Two gliders from two blocks": (["south-east"] * 2, [2, 2, 6, 42]),
}


def eastbound(name):
    images = (quadrat.load(name).rotated(degrees) for degrees in range(0, 360, 60))
    return next(image for image in images if "east" in [each.heading for each in quadrat.objects(image)])


@pytest.mark.slow
@pytest.mark.parametrize("name", REACTIONS)
def test_reactions(name):
    start = eastbound(name)
    before = quadrat.objects(start)
    assert [each.heading for each in before if each.heading] == ["east"] and all(each.period for each in before)
    after = quadrat.objects(start.advanced(420))
    headings = sorted(each.heading for each in after if each.heading)
    assert (headings, sorted(each.period for each in after if not each.heading)) == REACTIONS[name]
    if "turn" in name:
        assert {each.pattern for each in before if not each.heading} == {
            each.pattern for each in after if not each.heading
        }
        lanes = [each.y for each in before + after if each.heading]
        assert name not in ("U-turn", "Backward turn") or (abs(lanes[0] - lanes[1]) > 1) == (name == "U-turn")


@pytest.mark.slow
def test_golly_agrees_with_moritas_own_table(tmp_path, golly, shared):
    record = quadrat.load(RECORD, rule="ETPCA-0347")
    for start, generations in [(record, 38), (record, 76), *((quadrat.load(name), 420) for name in REACTIONS)]:
        quadrat.save(start, path := tmp_path / "start.rle")
        cells, _ = bgolly(path, generations, "RuleLoader", shared / "public/morita")
        assert naive_census.normalised(cells) == naive_census.normalised(cells_of(start.advanced(generations)))


def test_the_record_of_moritas_ninth_problem():
    start = cells_of(quadrat.load(RECORD, rule="ETPCA-0347"))
    counts = naive_etpca.particle_counts(MORITAS, start, 76)
    assert (min(counts), max(counts)) == (3, 24) and naive.run(MORITAS, start, 76) == start
    found = quadrat.identify(quadrat.load(RECORD, rule="ETPCA-0347"))
    assert (found.known, found.period, found.max_particles) == (True, 76, 24)


@pytest.mark.slow
def test_the_slow_ships_fly_in_both_mirror_rules():
    ships = [record.entry for record in starter.records('"kind":"spaceship"') if record.entry.period in (246, 592)]
    assert sorted(entry.rule[6:] for entry in ships) == ["0137", "0157", "0457", "0467"]
    for entry in ships:
        start, (dx, dy) = cells_of(quadrat.load(entry.rle)), entry.displacement
        moved = {(x + dx, y + dy): state for (x, y), state in start.items()}
        assert naive.run(naive.etpca(entry.rule[6:]), start, entry.period) == moved != start


def test_the_survey_and_its_page_are_up_to_date():
    shipped = sorted([record.rule.name, record.entry.apgcode] for record in starter.records(survey.SOURCE))
    assert shipped == sorted(survey.finds())
    assert survey.PAGE.read_text() == survey.page(), "run python -m tools.survey"


@pytest.mark.slow
def test_a_diagonal_speed_is_asked_for_as_it_is_given():
    with quadrat.open_catalog() as catalog:
        for speed in ("2c/324 diagonal", "c/162 diagonal"):
            assert [entry.speed for entry in catalog.query(rule="ETPCA-0157", speed=speed)] == ["2c/324 diagonal"]
        fastest = catalog.query(rule="ETPCA-0157", sort="-speed", limit=3)
        assert [entry.speed for entry in fastest] == ["2c/211 diagonal", "2c/324 diagonal", "c/246 orthogonal"]
        with pytest.raises(quadrat.QuadratError, match="write 2c/6 diagonal"):
            catalog.solve("spaceship", speed="c/3 diagonal", rows=2, cols=2, rule="ETPCA-0157")
