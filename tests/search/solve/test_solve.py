"""`solve` in a box. Brute force with the naive simulator says what there is to find."""

import base64
import itertools
import json
import random
import signal
import time

import naive
import pytest
from oracles import answer, cells_of, command, decode_rle, normalised, picture, refusal, sql, started, triples

import quadrat
from quadrat.rules.circuit import CircuitTooLarge
from quadrat.rules.rule import automaton_of
from quadrat.search.solve import sat

BRAIN = naive.generations_rule({2}, set(), 3)
HEXAGONAL = naive.generations_rule({2}, {3, 4}, ring=naive.RINGS["hexagonal"])
QUADLIFE = naive.coloured(naive.quadlife_child)


def corner(cells):
    return min(x for x, _ in cells), min(y for _, y in cells)


def size(cells):
    return tuple(max(along) - min(along) + 1 for along in zip(*cells, strict=True))


def cycle(transition, cells, longest):
    """The phases and the displacement, if the cells come back so soon."""
    phases = [cells]
    while len(phases) <= longest and (later := naive.run(transition, phases[-1], 1)):
        if normalised(later) == normalised(cells):
            return phases, tuple(new - old for new, old in zip(corner(later), corner(cells), strict=True))
        phases.append(later)
    return None, None


def every_pattern(cols, rows, states=2):
    places = list(itertools.product(range(cols), range(rows)))
    for values in itertools.product(range(states), repeat=len(places)):
        if any(values):
            yield {place: value for place, value in zip(places, values, strict=True) if value}


def fits(phases, moves, cols, rows):
    """Along an axis on which it moves, the box goes with it."""
    whole = size({place for phase in phases for place in phase})
    return all(
        (max(size(phase)[axis] for phase in phases) if moves[axis] else whole[axis]) <= side
        for axis, side in enumerate((cols, rows))
    )


def checked(transition, find, cols, rows):
    phases, moves = cycle(transition, cells_of(find.pattern), find.period)
    assert (len(phases), moves) == (find.period, find.displacement) and fits(phases, moves, cols, rows)
    assert cells_of(quadrat.load(find.rle)) == phases[0]
    return phases


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "transition", "asked", "period", "name"),
    [
        ("Life", naive.LIFE, {"kind": "oscillator", "period": 3, "rows": 9, "cols": 9}, 3, None),
        ("Life", naive.LIFE, {"speed": "c/4 diagonal", "rows": 3, "cols": 3}, 4, "Glider"),
        ("Life", naive.LIFE, {"speed": "2c/4", "rows": 5, "cols": 5}, 4, "Lightweight spaceship"),
        ("B2/S/C3", BRAIN, {"speed": "c", "rows": 5, "cols": 5}, 1, None),
        ("ETPCA-0347", naive.etpca("0347"), {"speed": "c/6", "rows": 4, "cols": 4}, 6, "Glider"),
    ],
)
def test_what_is_found_is_what_was_asked_for(catalog, rule, transition, asked, period, name):
    result = catalog.solve(**{"kind": "spaceship"} | asked, rule=rule, workers=1)
    (find,) = result.finds
    checked(transition, find, asked["cols"], asked["rows"])
    assert find.period == period
    assert catalog.find(find.pattern).id == find.id and name in (None, find.name) and not result.complete


@pytest.mark.slow
def test_a_still_life_of_four_colours_is_one_object(catalog):
    (find,) = catalog.solve("still-life", rule="QuadLife", rows=8, cols=8, colours=4, workers=1).finds
    assert set(checked(QUADLIFE, find, 8, 8)[0].values()) == {1, 2, 3, 4}
    assert catalog.get(find.id).structure == "strict"
    blocks = catalog.solve("still-life", rule="QuadLife", rows=2, cols=2, colours=2, limit=9, workers=1)
    # One cell differs from the rest, or two that are side by side, or two that are opposite.
    assert len(blocks.finds) == 3 and blocks.complete


@pytest.mark.slow
def test_no_ship_of_half_the_speed_of_light_fits_in_four_by_four():
    result = answer("solve", "spaceship", "--speed", "c/2", "--rows", 4, "--cols", 4)
    assert result["finds"] == [] and result["complete"] is True


def random_rule(seed):
    """With no symmetry at all, so that every heading must be tried."""
    draw = random.Random(seed)
    bits = [int(case.bit_count() > 1 and draw.random() < 0.7 / case.bit_count()) for case in range(512)]
    code = base64.b64encode(int("".join(map(str, bits)), 2).to_bytes(64)).decode().rstrip("=")
    return f"MAP{code}", naive.map_rule(bits), 2, 3, 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "transition", "states", "cols", "rows"),
    [
        ("Life", naive.LIFE, 2, 3, 3),
        ("B2/S0", naive.generations_rule({2}, {0}), 2, 4, 2),
        ("B2/S34H", HEXAGONAL, 2, 3, 3),
        ("B2/S/C3", BRAIN, 3, 2, 3),
        ("WireWorld", naive.wireworld, 4, 3, 1),
        ("ETPCA-0257", naive.etpca("0257"), 64, 1, 1),
        random_rule(0),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_tiny_box_holds_just_what_brute_force_finds(catalog, rule, transition, states, cols, rows):
    expected = {}
    for cells in every_pattern(cols, rows, states):
        phases, moves = cycle(transition, cells, 4)
        if phases and fits(phases, moves, cols, rows):
            distances = map(abs, moves if moves[0] else moves[1:])
            expected.setdefault((len(phases), *distances), []).append(cells)
    requests = {(1, 0): {"kind": "still-life"}} | {(p, 0): {"kind": "oscillator", "period": p} for p in (2, 3, 4)}
    for period, cells in ((1, 1), (2, 1), (2, 2), (3, 1), (4, 1), (4, 2)):
        requests[period, cells] = {"kind": "spaceship", "speed": f"{cells}c/{period}"}
        if quadrat.load_rule(rule).lattice == "square":
            requests[period, cells, cells] = {"kind": "spaceship", "speed": f"{cells}c/{period} diagonal"}
    assert expected.keys() & requests.keys()
    for motion, asked in requests.items():
        result = catalog.solve(**asked, rule=rule, rows=rows, cols=cols, limit=1000, workers=1)
        assert result.complete and bool(result.finds) == (motion in expected), asked
        for find in result.finds:
            checked(transition, find, cols, rows)
        identities = [
            quadrat.identify(quadrat.Pattern.from_cells(triples(cells), rule)) for cells in expected.get(motion, [])
        ]
        strict = {each.apgcode for each in identities if each.structure == "strict"}
        assert strict <= {find.apgcode for find in result.finds}, asked


@pytest.mark.slow
@pytest.mark.parametrize(("symmetry", "cols", "width"), [("odd", 6, 5), ("even", 5, 4), ("gutter", 5, 5)])
def test_symmetric_finds_are_those_of_brute_force(catalog, symmetry, cols, width):
    shapes = []
    for half in every_pattern((width + (symmetry == "odd")) // 2, 4):
        cells = half | {(width - 1 - x, y): 1 for x, y in half}
        if naive.run(naive.LIFE, cells, 1) == cells:
            shapes.append(normalised(cells))
    result = catalog.solve("still-life", rows=4, cols=cols, symmetry=symmetry, limit=100, workers=1)
    assert result.complete and all(normalised(cells_of(find.pattern)) in shapes for find in result.finds)
    codes = {quadrat.identify(quadrat.Pattern.from_cells(triples(shape))).apgcode for shape in shapes}
    assert {find.apgcode for find in result.finds} == codes


def test_a_rule_with_no_circuit_is_solved_by_its_diagram(catalog, monkeypatch):
    def too_large(self):
        raise CircuitTooLarge

    monkeypatch.setattr(type(automaton_of(quadrat.load_rule("B2/S/C3"))), "circuit", too_large)
    result = catalog.solve("spaceship", speed="c", rule="B2/S/C3", rows=3, cols=2, limit=9, workers=1)
    assert result.complete and [decode_rle(find.rle) for find in result.finds] == [picture("AA/BB")]


@pytest.mark.slow
def test_where_the_background_flashes_every_period_is_even(catalog):
    transition = naive.generations_rule({0, 1, 3}, {1})
    expected = [cells for cells in every_pattern(2, 2) if naive.run_b0(transition, cells, 0, 2) == cells]
    result = catalog.solve("still-life", rule="B013/S1", rows=4, cols=4, workers=1)
    cells = cells_of(result.finds[0].pattern)
    assert expected and naive.run_b0(transition, cells, 0, 2) == cells
    with pytest.raises(quadrat.QuadratError, match="every period is even"):
        catalog.solve("oscillator", period=3, rule="B013/S1", rows=4, cols=4)


@pytest.mark.parametrize(("rle", "generations", "side"), [("3o!", 1, 3), ("2o$2o!", 2, 3), ("obo!", 1, 2)])
def test_predecessors_are_those_of_brute_force(catalog, rle, generations, side):
    target = quadrat.load(rle).shifted(10, -20)
    expected = set()
    for cells in every_pattern(side, side):
        phases = [naive.run(naive.LIFE, cells, time) for time in range(generations + 1)]
        if (
            phases[-1]
            and normalised(phases[-1]) == normalised(cells_of(target))
            and all(max(size(each)) <= side for each in phases[:-1])
        ):
            x, y = corner(phases[-1])
            expected.add(frozenset((u - x + 10, v - y - 20) for u, v in cells))
    before = catalog.count()
    result = catalog.solve("predecessor", target, generations=generations, rows=side, cols=side, limit=999, workers=1)
    assert result.complete and {frozenset(cells_of(find.pattern)) for find in result.finds} == expected
    assert all(quadrat.load(find.rle) == find.pattern for find in result.finds) and catalog.count() == before


@pytest.mark.slow
def test_a_search_goes_on_from_where_it_was_stopped(catalog, monkeypatch):
    """Turns so short that the box is split into many cubes. There are 13 still lifes in 4 by 4."""
    monkeypatch.setattr(sat, "TURN_SECONDS", 0)
    monkeypatch.setattr("quadrat.jobs.runner._COMMIT_SECONDS", 0)

    def stop(now):
        if now.searched > 0.3:
            raise KeyboardInterrupt

    box, shares = {"rows": 4, "cols": 4, "workers": 1}, []
    with pytest.raises(KeyboardInterrupt):
        catalog.solve("still-life", limit=99, watch=stop, **box)
    result = catalog.solve("still-life", limit=99, watch=lambda now: shares.append(now.searched), **box)
    still = (cells for cells in every_pattern(4, 4) if corner(cells) == (0, 0) and is_still(cells))
    assert len(result.finds) == len({least_image(cells) for cells in still}) and result.complete
    assert 0.3 < shares[0] < 1 == shares[-1]
    catalog.delete(result.finds[0].id)
    again = catalog.solve("still-life", limit=2, **box)
    assert [find.rle for find in again.finds] == [find.rle for find in result.finds[:2]]
    assert again.new == 1 and not again.complete


@pytest.mark.slow
def test_workers_share_the_cubes(catalog, monkeypatch):
    # The first turn is taken in this process. It ends at once, and so leaves the cubes to the workers.
    monkeypatch.setattr(sat, "TURN_SECONDS", 0)
    result = catalog.solve("still-life", rows=4, cols=4, limit=99, workers=2)
    assert result.complete and len({least_image(cells_of(find.pattern)) for find in result.finds}) == 13


def is_still(cells):
    survives = all(sum((x + dx, y + dy) in cells for dx, dy in naive.MOORE) in (2, 3) for x, y in cells)
    return survives and naive.run(naive.LIFE, cells, 1) == cells


def least_image(cells):
    images = ([(a * x, b * y)[::way] for x, y in cells] for a, b, way in itertools.product((1, -1), repeat=3))
    return min(tuple(sorted((x - corner(image)[0], y - corner(image)[1]) for x, y in image)) for image in images)


@pytest.mark.slow
def test_ctrl_c_keeps_the_cubes(catalog):
    words = "solve", "oscillator", "--period", 7, "--rows", 9, "--cols", 9, "--workers", 1, "--catalog", catalog.path
    with started(*words) as process:
        deadline, tasks = time.monotonic() + 100, []
        while len(tasks) < 4 and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
            rows = sql(catalog.path, "SELECT tallies FROM jobs WHERE kind = 'solve'")
            tasks = json.loads(rows[0][0])["tasks"] if rows else []
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert len(tasks) >= 4 and process.returncode == 130
    assert "same command" in errors and "Traceback" not in errors


@pytest.mark.slow
def test_the_command_prints_patterns_that_can_be_pasted():
    done = command("solve", "oscillator", "--period", 2, "--rows", 3, "--cols", 3, "--limit", 5)
    assert done.stdout.startswith("#C Blinker") and done.stdout.endswith("The search is complete.\n")
    (find,) = answer("solve", "predecessor", "glider", "-g", 2)["finds"]
    assert find.keys() >= {"rle", "apgcode", "period", "displacement"}
    assert naive.run(naive.LIFE, cells_of(quadrat.load(find["rle"])), 2) == cells_of(quadrat.load("glider"))
    assert "(see --rows)" in refusal("solve", "spaceship", "--speed", "c/4 diagonal", "--cols", 5)


@pytest.mark.parametrize(
    ("kind", "asked", "message"),
    [
        ("gun", {}, "what can be solved for"),
        ("spaceship", {}, "needs the speed"),
        ("still-life", {"period": 2}, "only a search for oscillators"),
        ("still-life", {"rows": None}, "give the height"),
        ("still-life", {"cols": 0}, "at least 1"),
        ("still-life", {"cols": 2.5}, "must be an integer"),
        ("still-life", {"cols": 10**9}, "at most 256"),
        ("still-life", {"limit": -1}, "limit of finds"),
        ("still-life", {"limit": 10**9}, "to 10,000"),
        ("still-life", {"symmetry": "C2"}, "one of none"),
        ("still-life", {"symmetry": "even", "cols": 1}, "too narrow"),
        ("still-life", {"symmetry": "odd", "rule": "ETPCA-0347"}, "left and right"),
        ("still-life", {"colours": 2}, "not a colour variant"),
        ("still-life", {"colours": 5, "rule": "QuadLife"}, "from 1 to 4"),
        ("still-life", {"rule": "B3/S23:T20,20"}, "bounded grid"),
        ("still-life", {"rule": "LifeHistory"}, "solve in B3/S23"),
        ("still-life", {"rule": "R5,C0,M1,S34..58,B34..45,NM"}, "nine nearest"),
        ("oscillator", {"period": 1}, "still-life"),
        ("oscillator", {"period": 10**9}, "at most 100"),
        ("oscillator", {"period": 50, "rows": 200, "cols": 200}, "clauses"),
        ("spaceship", {"speed": "fast"}, "not a speed"),
        ("spaceship", {"speed": "c/0"}, "zero"),
        ("spaceship", {"speed": "3c/2"}, "faster than light"),
        ("spaceship", {"speed": "(2,1)c/6", "symmetry": "odd"}, "up or down"),
        ("spaceship", {"speed": "c/2", "rows": None, "cols": 12}, "up to 11 columns"),
        ("spaceship", {"speed": "c/2", "rows": None, "rule": "B2/S/C3"}, "two-state isotropic"),
        ("spaceship", {"speed": "c", "rows": None, "rule": "B2/S"}, "slower than light"),
        ("predecessor", {"pattern": "glider"}, "give a Pattern"),
    ],
)
def test_what_cannot_be_done_is_refused(catalog, kind, asked, message):
    with pytest.raises(quadrat.QuadratError, match=message):
        catalog.solve(kind, **{"rows": 5, "cols": 5} | asked)


@pytest.mark.slow
def test_none_is_said_only_of_a_named_box():
    words = "solve", "predecessor", "2o$3o$b2o!", "--rule", "B2/S", "--workers", 1
    assert "There is none in 5 columns and 5 rows, 1 generation back, in B2/S." in command(*words).stdout
    assert answer(*words)["bounds"].items() >= {"cols": 5, "rows": 5, "generations": 1}.items()
    assert answer(*words, "--rows", 8, "--cols", 8)["finds"]
