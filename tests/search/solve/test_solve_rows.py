"""`solve` row by row. It answers to qfind's results, to the naive simulator and to the search in a box."""

import base64

import naive
import pytest
from oracles import answer, cells_of, normalised, rows

import quadrat
from quadrat.search.solve import rows as solver

QUICK = [row for row in rows("ship_searches.csv") if float(row["qfind_seconds"]) < 1]


def transition_of(rule):
    if rule.startswith("MAP"):
        return naive.map_rule([int(bit) for bit in f"{int.from_bytes(base64.b64decode(rule[3:] + '==')):0512b}"])
    birth, survival = ({int(digit) for digit in half[1:]} for half in rule.split("/"))
    return naive.generations_rule(birth, survival)


def check(find, rule, speed, cols, symmetry):
    distance, period = (int(number or 1) for number in speed.split("c/"))
    phases = [cells_of(find.pattern)]
    for _ in range(period):
        phases.append(naive.run(transition_of(rule), phases[-1], 1))
    assert phases[-1] == {(x, y - distance): 1 for x, y in phases[0]}
    assert all(normalised(phase) != normalised(phases[0]) for phase in phases[1:-1])
    columns = {x for phase in phases for x, _ in phase}
    middle = min(columns) + max(columns)
    assert max(columns) - min(columns) < cols and (find.period, find.displacement) == (period, (0, -distance))
    if symmetry != "none":
        assert phases[0] == {(middle - x, y): 1 for x, y in phases[0]} and middle % 2 == (symmetry == "even")
        assert symmetry != "gutter" or middle // 2 not in columns


@pytest.mark.slow
@pytest.mark.parametrize("row", QUICK, ids=lambda row: " ".join(row.values()))
def test_the_results_are_qfinds(catalog, row):
    asked = {"rule": row["rule"], "speed": row["speed"], "cols": int(row["cols"]), "symmetry": row["symmetry"]}
    result = catalog.solve("spaceship", **asked, workers=2)
    assert (len(result.finds), result.complete) == ((1, False) if row["result"] == "found" else (0, True))
    for find in result.finds:
        check(find, **asked)
        assert catalog.find(find.pattern).id == find.id


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "speed", "symmetry"),
    [
        ("B3/S1247", "c/2", "none"),
        ("B245/S5678", "c/2", "none"),
        ("B358/S1358", "c/3", "none"),
        ("B36/S235", "2c/4", "none"),
        ("B38/S035", "c/2", "odd"),
        ("B3/S126", "c/3", "odd"),
        ("B348/S14678", "2c/4", "odd"),
        ("B347/S34", "c/3", "even"),
        ("B36/S02358", "c/2", "even"),
        ("B3/S02468", "c/2", "gutter"),
    ],
)
def test_no_box_that_is_narrower_than_the_first_find_has_a_ship(catalog, rule, speed, symmetry):
    first = {"none": 2, "even": 2}.get(symmetry, 3)
    for cols in range(first, 10, 1 if symmetry == "none" else 2):
        asked = {"rule": rule, "speed": speed, "cols": cols, "symmetry": symmetry}
        result = catalog.solve("spaceship", **asked, workers=1)
        if result.finds:
            break
        assert result.complete and not catalog.solve("spaceship", **asked, rows=7, workers=1).finds
    check(result.finds[0], **asked)


def test_a_ship_faster_than_half_the_speed_of_light(catalog):
    # An isotropic rule that was solved for, so that it would have such a ship in 7 columns.
    rule = "MAPFmmhr2n79ftvnz9////9/3+////3+v//r39vd27r/vt9/3fv1/9///9/fvt/TPtt9Xx9/n/5P/t//Pv97tvv/g"
    asked = {"rule": rule, "speed": "2c/3", "cols": 7, "symmetry": "odd"}
    check(catalog.solve("spaceship", **asked, workers=1).finds[0], **asked)


def test_a_ship_of_a_shorter_period_does_not_count(catalog):
    asked = {"rule": "B3/S23", "speed": "2c/4", "cols": 5, "symmetry": "none"}
    assert catalog.solve("spaceship", **asked).finds[0].name == "Lightweight spaceship"
    # The only ship of 4c/8 in this strip would be that same one.
    result = catalog.solve("spaceship", **asked | {"speed": "4c/8"})
    assert result.complete and not result.finds


@pytest.mark.slow
def test_nothing_is_lost_by_stopping_or_by_running_out_of_tables(catalog, monkeypatch):
    monkeypatch.setattr(solver, "TURN_SECONDS", 0)
    monkeypatch.setattr(solver, "EFFORT", 20_000)
    monkeypatch.setattr(solver, "MOST_TABLE_BYTES", 250_000)
    monkeypatch.setattr("quadrat.jobs.runner._COMMIT_SECONDS", 0)
    asked, lengths = {"speed": "c/3", "cols": 12, "symmetry": "even", "workers": 1}, []

    def stop(now):
        lengths.append(quadrat.load(now.longest).bbox[3] if now.longest else 0)
        if len(lengths) == 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        catalog.solve("spaceship", **asked, watch=stop)
    monkeypatch.setattr(solver, "TURN_SECONDS", 1)
    result = catalog.solve("spaceship", **asked, watch=stop)
    assert lengths[0] == 0 < lengths[39] == lengths[40] and result.finds[0].name == "Turtle"


@pytest.mark.slow
def test_a_cluster_gives_the_same_answers(catalog, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(solver, "TURN_SECONDS", 0.02)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        turtle = catalog.solve("spaceship", speed="c/3", cols=12, symmetry="even", scheduler=address)
        none = catalog.solve("spaceship", speed="c/4", cols=10, symmetry="even", scheduler=address)
        blinker = catalog.solve("oscillator", period=2, rows=3, cols=3, limit=2, scheduler=address)
    check(turtle.finds[0], "B3/S23", "c/3", 12, "even")
    assert none.complete and not none.finds and blinker.complete and len(blinker.finds) == 1


@pytest.mark.slow
def test_with_no_ship_the_command_gives_the_longest_partial_result():
    result = answer("solve", "spaceship", "--speed", "c/4", "--cols", 10, "--symmetry", "even")
    assert (result["finds"], result["complete"], result["method"]) == ([], True, "rows")
    # The first rows of a partial result do move as a ship's would.
    front = cells_of(quadrat.load(result["longest"]))
    later = naive.run(naive.LIFE, front, 4)
    assert {(x, y + 1) for x, y in later if y < 0} == {(x, y) for x, y in front if y < 1}


@pytest.mark.slow
def test_a_search_that_may_have_passed_a_ship_over_is_not_complete(catalog):
    asked = {"rule": "B34/S34", "speed": "c/3", "cols": 8, "symmetry": "even", "limit": 60, "workers": 1}
    by_rows, in_a_box = catalog.solve("spaceship", **asked), catalog.solve("spaceship", **asked, rows=10)
    assert "xq3_0i33iz77w77" in {find.apgcode for find in in_a_box.finds} and in_a_box.complete
    assert by_rows.finds and by_rows.ended and not by_rows.complete
    assert (by_rows.bounds["rows"], in_a_box.bounds["rows"]) == (None, 10)
