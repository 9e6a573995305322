"""Results on disk. Each run is made in a new engine, which knows only what a new process would."""

import os
import random
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from math import inf

import naive
import pytest
from families import FAMILIES, pattern, rule
from oracles import answer, cells_of, command, refusal
from stepping import explained

import quadrat
from quadrat.analysis import work
from quadrat.hashlife.engine import Engine
from quadrat.hashlife.explanation import explaining
from quadrat.hashlife.memo import advancing, costs, folder, pieces, records
from quadrat.hashlife.memo.envelopes import Envelope, holds, united
from quadrat.hashlife.pattern import tree_of
from quadrat.hashlife.scheduler import Leg, Scheduler
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.hashlife import Hashlife
from quadrat.hashlife.steppers.sleeping import SleepingBoard
from quadrat.hashlife.steppers.stepper import Offer, Prospect, RoundStepper
from quadrat.hashlife.steppers.windows import Windows
from quadrat.hashlife.tuning import Tuning
from quadrat.web.viewer.editor import Editor

BBM = [0, 8, 4, 3, 2, 5, 9, 7, 1, 6, 10, 11, 12, 13, 14, 15]
FLASHING = naive.generations_rule({0, 1, 3, 5, 6, 8}, {0, 1})
RANGE_2, TRIANGLES = "R2,C2,S6-9,B7-8,NM", "R1,C2,S3-5,B3-4,NL"
# Each takes cells, their generation, and how many more to go.
NAIVE = {
    **{
        name: lambda cells, _, count, name=name: naive.run(FAMILIES[name], cells, count)
        for name in ("B3/S23", "/2/3", "ETPCA-0347")
    },
    "B013568/S01": lambda cells, start, count: naive.run_b0(FLASHING, cells, start, count),
    "BBM": lambda cells, start, count: dict.fromkeys(naive.run_blocks(BBM, set(cells), count, start), 1),
    RANGE_2: lambda cells, _, count: naive.run_sums(cells, count, naive.range_weights("M", 2), {7, 8}, {6, 7, 8, 9}),
    TRIANGLES: lambda cells, _, count: naive.run_sums(
        cells, count, naive.range_weights("L", 1), {3, 4}, {3, 4, 5}, flips=True
    ),
}
BLOCK = {(0, 0): 1, (1, 0): 1, (0, 1): 1, (1, 1): 1}
GLIDER = {(1, 0): 1, (2, 1): 1, (0, 2): 1, (1, 2): 1, (2, 2): 1}
# With these, no choice of the memo's depends on the clock: it looks up and keeps every run of two legs or more.
EAGER = {
    "LEAST_SECONDS": 0,
    "LONG_SECONDS": inf,
    "BYTES_FOR_A_SECOND": 1e30,
    "EDIT_SECONDS": inf,
    "CUTTING_SECONDS": inf,
}


@pytest.fixture(autouse=True)
def memo(tmp_path, monkeypatch):
    monkeypatch.setenv("QUADRAT_MEMO", str(tmp_path / "memo"))
    monkeypatch.setattr(advancing, "SHORT_SECONDS", 0)
    for name, value in EAGER.items():
        monkeypatch.setattr(costs, name, value)
    for name in ("looking", "keeping"):
        monkeypatch.setattr(costs, name, costs.Allowance(1, inf))
    return tmp_path / "memo"


def moved(cells, dx, dy):
    return {(x + dx, y + dy): state for (x, y), state in cells.items()}


def run(name, cells, generations, start=0):
    """The later cells, and the generations that the memo gave. Each leg is one round."""
    with Engine(tuning=Tuning(leg_seconds=0, effort=100)):
        later, uses = explained(pattern(name, cells, start), generations)
    assert later.generation == start + generations
    return cells_of(later), uses.get("memo", 0)


def recalled(name, cells, generations, start=0):
    """The generations that the memo gave, in a run whose result has been checked."""
    later, count = run(name, cells, generations, start)
    assert later == NAIVE[name](cells, start, generations)
    return count


def small_soup(name, seed=1, x=0, y=0):
    return naive.soup(seed, rule(name).states, 6, 6, x, y)


def row_of_soups(name):
    return {place: state for seed in range(8) for place, state in small_soup(name, seed, 50 * seed).items()}


@pytest.mark.parametrize("name", NAIVE)
def test_the_same_run_and_a_longer_one_gain_and_a_shorter_one_does_not(name):
    cells = small_soup(name)
    assert [recalled(name, cells, count) for count in (7, 7, 13, 13, 5)] == [0, 7, 7, 13, 0]


@pytest.mark.parametrize("name", NAIVE)
def test_a_moved_pattern_gains_only_where_its_place_does_not_matter(name):
    cells = small_soup(name)
    recalled(name, cells, 7)
    assert recalled(name, moved(cells, 1002, -38), 7) == 7
    assert recalled(name, moved(cells, 1, 0), 7) == (0 if name in ("BBM", TRIANGLES) else 7)


@pytest.mark.parametrize("name", ["BBM", "B013568/S01"])
def test_odd_and_even_generations_are_kept_apart(name):
    cells = small_soup(name)
    assert [recalled(name, cells, 7, start) for start in (0, 1, 2, 3)] == [0, 0, 7, 7]
    assert recalled(name, cells, 14) == 7


def test_other_rules_and_grids_and_other_cells_in_the_same_box_gain_nothing():
    cells = small_soup("B3/S23")
    recalled("B3/S23", cells, 7)
    assert recalled("/2/3", cells, 7) == recalled("B3/S23", {(5 - x, y): 1 for x, y in cells}, 7) == 0


def test_on_a_bounded_grid_only_the_same_cells_in_the_same_place_gain(monkeypatch):
    # A bounded board would otherwise finish in its first leg, before the memo is looked at.
    whole_run = RoundStepper.run
    monkeypatch.setattr(RoundStepper, "run", lambda stepper, count, seconds: whole_run(stepper, min(count, 16)))
    recalled("B3/S23", GLIDER, 41)
    for shift, count in ((0, 0), (0, 41), (-1, 0)):
        placed = moved(GLIDER, shift, 0)
        expected = naive.run_bounded(naive.LIFE, placed, 41, 12, 12, lambda x, y: (x, y))
        assert run("B3/S23:P12,12", placed, 41) == (expected, count)


def test_a_tree_that_is_aligned_otherwise_gains():
    cells = small_soup("B3/S23", 3)
    recalled("B3/S23", cells, 21)
    start = pattern("B3/S23", cells | {(-77, -13): 1}).cropped(0, 0, 6, 6)
    with Engine(tuning=Tuning(leg_seconds=0)):
        later, uses = explained(start, 21)
    assert (cells_of(later), uses["memo"]) == (naive.run(naive.LIFE, cells, 21), 21)


def test_vast_numbers_are_kept():
    far, generations = 10**5000, 2**40 + 8
    for count in (0, generations):
        assert run("B3/S23", moved(GLIDER, far, 0), generations) == (moved(GLIDER, far + 2**38 + 2, 2**38 + 2), count)


def test_kept_runs_are_followed_one_after_another_even_to_nothing():
    cells = naive.soup(2)
    recalled("B3/S23", cells, 11)
    recalled("B3/S23", naive.run(naive.LIFE, cells, 11), 13)
    assert recalled("B3/S23", cells, 27) == 24
    assert [recalled("B3/S23", {(0, 0): 1}, count) for count in (7, 15)] == [0, 15]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAIVE)
def test_an_edit_anywhere_gains_and_gives_the_naive_result(name, monkeypatch):
    cells, draw = row_of_soups(name), random.Random(1)
    recalled(name, cells, 5)
    monkeypatch.setattr(costs, "LEAST_SECONDS", inf)
    for seed in range(5):
        edit = naive.soup(seed, rule(name).states, 4, 4, draw.randrange(-1, 8) * 50, draw.randrange(-2 - 6 * seed, 3))
        toggled = {place: state for place, state in (cells | edit).items() if (place in cells) != (place in edit)}
        assert recalled(name, toggled, 5) == 5


def test_an_addition_gains_only_when_it_is_too_far_to_meet_what_moves_at_the_speed_of_light(monkeypatch):
    ship = {(0, 0): 1, (1, 0): 1, (0, 1): 2, (1, 1): 2}
    recalled("/2/3", ship, 7)
    monkeypatch.setattr(costs, "LEAST_SECONDS", inf)
    # The ship's front reaches row -7. The other comes to meet it, and after 7 generations its front is at y + 7.
    for y in range(-9, -20, -1):
        oncoming = {(0, y): 1, (1, y): 1, (0, y - 1): 2, (1, y - 1): 2}
        assert recalled("/2/3", ship | oncoming, 7) == (7 if y + 7 < -9 else 0)


def test_a_block_or_a_departing_glider_gains_but_not_a_glider_that_will_arrive():
    blinker, generations = {(0, 0): 1, (1, 0): 1, (2, 0): 1}, 301
    recalled("B3/S23", blinker, generations)
    assert recalled("B3/S23", blinker | moved(BLOCK, 340, 0), generations) == generations
    assert recalled("B3/S23", blinker | moved(GLIDER, 310, 0), generations) == generations
    # The file that it came from had no position, so all its cells have moved.
    assert recalled("B3/S23", moved(blinker, 900, 900) | BLOCK, generations) == generations
    assert recalled("B3/S23", blinker | moved(GLIDER, -330, -330), generations) == 0


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Windows, SleepingBoard])
def test_a_block_outside_a_quiet_machine_gains_though_light_would_reach_it(kind, monkeypatch):
    class Quiet(kind):
        @staticmethod
        def offer(description):
            make = partial(Quiet, description.universe) if kind is Windows else Quiet
            return Offer(make, Prospect.CERTAIN) if description.generations > 1000 else None

    monkeypatch.setattr(advancing, "Scheduler", partial(Scheduler, kinds=[Quiet, Hashlife]))
    # The glider meets the first block after 400 generations, and both vanish.
    machine, generations = GLIDER | moved(BLOCK, 103, 102) | moved(BLOCK, 0, 200), 120_001
    ash = naive.run(naive.LIFE, machine, 501)
    assert run("B3/S23", machine, generations) == (ash, 0)
    far = moved(BLOCK, 20_000, 0)
    assert run("B3/S23", machine | far, generations) == (ash | far, generations)
    # This one is in the glider's way, although it is far from the machine at the start and at the end.
    near = moved(BLOCK, 53, 52)
    assert run("B3/S23", machine | near, generations) == (naive.run(naive.LIFE, machine | near, 501), 0)


@pytest.mark.slow
@pytest.mark.parametrize("make", [Windows, lambda _: SleepingBoard()])
def test_a_territory_holds_what_moves_at_the_speed_of_light(make):
    for degrees in (0, 90, 180, 270):
        ship = quadrat.load("2A$2B!", rule="/2/3")
        start = ship.rotated(degrees)
        with closing(make(tree_of(start).universe)) as stepper:
            stepper.load(tree_of(start))
            envelope, done = Envelope(start.bbox, 1), 0
            while done < 3000:
                done += stepper.run(768, 0)
                envelope.follow(Leg(stepper, 0, done, None))
                assert holds(envelope.until(done), united(start.bbox, ship.shifted(0, -done).rotated(degrees).bbox))


@pytest.fixture
def cutting(monkeypatch):
    """Any jump that outlasts a round is cut, into pieces that are as short as they may be."""
    monkeypatch.setattr(costs, "CUTTING_SECONDS", 0)
    monkeypatch.setattr(costs, "PIECE_SECONDS", 0)
    monkeypatch.setattr(pieces, "_PATIENCE", 0)
    monkeypatch.setattr(pieces, "_SLOW", inf)
    monkeypatch.setattr(jumps.Jump, "generations_done", lambda _: 64)
    monkeypatch.setattr(advancing, "Scheduler", partial(Scheduler, kinds=[Hashlife]))


@pytest.mark.slow
def test_pieces_of_a_jump_bound_a_machine_better_than_light_does(cutting):
    # The glider leaves the machine's box, and meets a block that lies in its way.
    machine, generations = GLIDER | moved(BLOCK, 0, 40), 1024
    assert recalled("B3/S23", machine, generations) == 0
    assert recalled("B3/S23", machine | moved(BLOCK, 400, 0), generations) == generations
    assert recalled("B3/S23", machine | moved(BLOCK, 203, 202), generations) == 0


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_the_envelope_of_pieces_holds_what_moves_at_the_speed_of_light(cutting, degrees):
    ship = pattern("/2/3", {(0, 0): 1, (1, 0): 1, (0, 1): 2, (1, 1): 2})
    start, end = ship.rotated(degrees), ship.shifted(0, -1027).rotated(degrees)
    assert run("/2/3", cells_of(start), 1027)[0] == cells_of(end)
    (record,) = map(records.record_in, folder.files())
    assert holds(record.envelope, united(start.bbox, end.bbox)) and min(record.envelope[2:]) < 400


def test_pieces_that_are_quick_are_doubled(cutting, monkeypatch):
    monkeypatch.setattr(costs, "PIECE_SECONDS", inf)
    legs = []
    with Engine(tuning=Tuning(leg_seconds=0, effort=100)):
        later = pattern("B3/S23", GLIDER).advanced(2**40, progress=legs.append)
    assert cells_of(later) == moved(GLIDER, 2**38, 2**38)
    assert {2.0**-exponent for exponent in range(1, 21)} <= set(legs) and len(set(legs)) < 50


def test_jumps_that_double_are_not_cut(cutting):
    """The scheduler would take them for stalled, and might hand the run to a slower stepper."""
    tree, stepper = tree_of(pattern("B3/S23", GLIDER)), Hashlife()
    stepper.underway = 64
    for reached, limit in ((512, 0), (0, 16)):
        cutter = pieces.Pieces(tree.universe, (0, 0, 3, 3), 2**20)
        for _ in range(2):
            cutter.follow(Leg(stepper, 0, reached, None))
        assert stepper.jump_limit == limit


def test_a_run_that_was_stopped_goes_on_from_a_point_along_it(monkeypatch):
    cells = naive.soup(2)
    monkeypatch.setattr(costs, "LONG_SECONDS", 0)

    def stop(share):
        if share >= 32 / 39 and quadrat.show_memo().results:
            raise KeyboardInterrupt

    with Engine(tuning=Tuning(leg_seconds=0)), pytest.raises(KeyboardInterrupt):
        pattern("B3/S23", cells).advanced(39, progress=stop)
    assert recalled("B3/S23", cells, 39) == 32


def test_progress_goes_on_from_what_was_recalled():
    cells, shares = naive.soup(2), []
    recalled("B3/S23", cells, 33)
    with Engine(tuning=Tuning(leg_seconds=0, effort=100)):
        pattern("B3/S23", cells).advanced(40, progress=shares.append)
    assert shares == sorted(shares) and 33 / 40 <= shares[0] <= shares[-1] <= 1


def test_a_simulation_keeps_its_steps_as_one_run_until_it_is_edited(monkeypatch):
    monkeypatch.setattr(costs, "LONG_SECONDS", 0)
    monkeypatch.setattr(costs.Milestones, "pass_one", lambda *_: None)
    monkeypatch.setattr(advancing, "SHORT_SECONDS", inf)
    simulation = quadrat.Simulation(pattern("B3/S23", GLIDER))
    for _ in range(3):
        simulation.step(1000)
    simulation.set_cells([(0, 0), (0, 1), (1, 0), (1, 1)])
    simulation.step(1000)
    monkeypatch.setattr(advancing, "SHORT_SECONDS", 0)
    assert run("B3/S23", GLIDER, 4004) == (moved(GLIDER, 1001, 1001), 3000)


def test_the_viewers_next_visit_goes_back_to_a_generation_without_running_there():
    for count in (0, 1004):
        with Engine(tuning=Tuning(leg_seconds=0)), explaining() as uses:
            editor = Editor(pattern("B3/S23", GLIDER))
            editor.go_to(1004, lambda _: None)
        assert (cells_of(editor.pattern), uses["memo"].generations) == (moved(GLIDER, 251, 251), count)


def test_nothing_is_read_or_written_when_it_is_off_or_in_an_import(memo, monkeypatch):
    with advancing.without_memo():
        recalled("B3/S23", GLIDER, 7)
    assert not memo.exists()
    recalled("B3/S23", GLIDER, 7)
    with work.limit(1):
        assert recalled("B3/S23", GLIDER, 7) == 0
    monkeypatch.setenv("QUADRAT_MEMO", "Off")
    assert recalled("B3/S23", GLIDER, 7) == 0


def test_a_short_run_loads_none_of_it(memo):
    script = """if True:
        import sys, quadrat
        quadrat.load("glider").advanced(4)
        print(*sorted(name for name in sys.modules if ".memo." in name))
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["quadrat.hashlife.memo.advancing"] and not memo.exists()


def test_quick_results_and_a_process_that_has_spent_its_allowance_keep_nothing(memo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(costs, "LEAST_SECONDS", inf)
        recalled("B3/S23", GLIDER, 7)
    with monkeypatch.context() as patch:
        patch.setattr(costs, "BYTES_FOR_A_SECOND", 0)
        recalled("B3/S23", GLIDER, 7)
    assert not memo.exists()
    # Keeping one result spends this allowance for years.
    monkeypatch.setattr(costs, "keeping", costs.Allowance(1e-12, 1e-9))
    assert [recalled("B3/S23", GLIDER, count) for count in (15, 7, 7, 15)] == [0, 0, 0, 15]


def damaged(data, other, draw):
    place = draw.randrange(min(len(data), draw.choice([150, len(data)])))
    return draw.choice(
        [
            data[:place],
            data[:place] + bytes([data[place] ^ 1 << draw.randrange(8)]) + data[place + 1 :],
            data[:place] + b"\xff" * (len(data) - place),
            data[:place] + data[place + 1 :],
            data + draw.randbytes(9),
            draw.randbytes(place),
            other,
        ]
    )


@pytest.mark.slow
def test_a_damaged_cut_or_foreign_file_changes_no_result(memo):
    cells, draw, others = small_soup("B3/S23"), random.Random(1), []
    # These are sound files, of another rule and of another pattern that has the same box and population.
    for name, other in (("/2/3", cells), ("B3/S23", {(5 - x, y): 1 for x, y in cells}), ("B3/S23", cells)):
        recalled(name, other, 7)
        (path,) = memo.iterdir()
        others.append(path.read_bytes())
        path.unlink()
    sound = others.pop()
    for turn in range(60):
        path.write_bytes(damaged(sound, draw.choice(others), draw))
        assert recalled("B3/S23", cells | moved(BLOCK, 99, 0) if turn % 2 else cells, 7) == 0
        quadrat.clear_memo()
    path.write_bytes(sound)
    assert recalled("B3/S23", cells, 7) == 7


@pytest.mark.slow
def test_writers_that_are_killed_leave_nothing_that_changes_a_result(memo):
    script = f"""if True:
        import os, signal, quadrat
        from math import inf
        from quadrat.hashlife.memo import advancing, costs, folder
        vars(costs).update({EAGER})
        advancing.SHORT_SECONDS, write = 0, folder.write
        glider = quadrat.Pattern.from_cells({list(GLIDER)})

        class Fatal(list):
            def __iter__(self):
                for piece in list.__iter__(self):
                    steps.pop() if steps else os.kill(os.getpid(), signal.SIGKILL)
                    yield piece

        folder.write = lambda *terms: write(*terms[:-1], Fatal(terms[-1]))
        for count in range(18):
            steps = [0] * count
            if not os.fork():
                glider.advanced(7)
                os._exit(0)
            print(os.wait()[1], flush=True)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == [str(signal.SIGKILL.value)] * 18
    assert quadrat.show_memo().results == 0 < quadrat.show_memo().bytes
    for path in memo.iterdir():
        os.utime(path, (0, 0))
    assert [recalled("B3/S23", GLIDER, 7) for _ in range(2)] == [0, 7]
    assert len(list(memo.iterdir())) == 1


def test_runs_share_the_folder_while_it_is_cleared_and_deleted(memo):
    with ThreadPoolExecutor(3) as pool:
        tasks = [partial(recalled, "B3/S23", small_soup("B3/S23", seed % 3), 7) for seed in range(24)]
        tasks[5::6] = [quadrat.clear_memo] * 4
        for future in [pool.submit(task) for task in tasks]:
            future.result()
    shutil.rmtree(memo)
    assert [recalled("B3/S23", GLIDER, 7) for _ in range(2)] == [0, 7]


def test_the_results_that_saved_least_for_their_size_and_age_make_room(memo, monkeypatch):
    monkeypatch.setattr(folder, "MAX_BYTES", 3500)

    def write(population, seconds, size=1000):
        folder.write("0" * 32, population, "0" * 16, seconds, [bytes(size)])
        return sorted(file.population for file in folder.files())

    assert [write(1, 9), write(2, 1), write(3, 5), write(4, 2)][-2:] == [[1, 2, 3], [1, 3, 4]]
    os.utime(next(file.path for file in folder.files() if file.population == 1), (0, 0))
    assert write(5, 4, 1500) == [3, 4, 5]
    assert write(6, 1, 600) == [3, 5, 6]
    monkeypatch.setattr(folder, "MAX_FILES", 2)
    assert write(7, 1, 1) == [3, 7]


def test_only_its_owner_can_read_a_result_and_no_other_users_file_is_trusted(memo, monkeypatch):
    umask = os.umask(0)
    try:
        recalled("B3/S23", GLIDER, 7)
    finally:
        os.umask(umask)
    (path,) = memo.iterdir()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (memo, path)] == [0o700, 0o600]
    monkeypatch.setattr(os, "geteuid", lambda: path.stat().st_uid + 1)
    assert recalled("B3/S23", GLIDER, 7) == quadrat.clear_memo().results == 0 and path.exists()


def test_a_folder_that_cannot_be_written_gives_one_warning(memo):
    memo.write_text("in the way")
    with pytest.warns(quadrat.QuadratWarning, match="set QUADRAT_MEMO to a writable folder") as warnings:
        assert [recalled("B3/S23", GLIDER, 7) for _ in range(2)] == [0, 0]
    assert len(warnings) == 1 and "can't be read" in refusal("memo", "show")


def test_show_and_clear(memo, tmp_path, monkeypatch):
    empty = {"path": str(memo), "bytes": 0, "results": 0, "limit": 2 * 10**9, "enabled": True}
    assert answer("memo", "show") == empty and not memo.exists()
    recalled("B3/S23", GLIDER, 7)
    (path,) = memo.iterdir()
    (memo / "notes.memo").write_text("This is not one of Quadrat's.")
    assert answer("memo", "show") == empty | {"bytes": path.stat().st_size, "results": 1}
    assert answer("memo", "clear") == empty and [each.name for each in memo.iterdir()] == ["notes.memo"]
    monkeypatch.setenv("QUADRAT_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("QUADRAT_MEMO")
    assert quadrat.show_memo() == quadrat.Memo(**empty | {"path": str(tmp_path / "cache" / "memo")})
    monkeypatch.setenv("QUADRAT_MEMO", "off")
    assert "QUADRAT_MEMO is off" in command("memo", "show").stdout
