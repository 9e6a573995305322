import functools
import itertools
import time

import naive
import numpy as np
import pytest
from catalogs import block_pairs, empty_catalog, exported
from families import FAMILIES
from oracles import answer, command, decode_rle, refusal, rows, sql, started

import quadrat
from quadrat.search.enumeration import job as enumeration_job

COUNTS = {int(row["cells"]): row for row in rows("object_counts.csv")}
SIDE = 4


@pytest.fixture
def empty(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as opened:
        yield opened


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "kind", "pseudo", "most"),
    [
        ("strict_still_lifes", "still-life", False, 16),
        ("pseudo_still_lifes", "still-life", True, 16),
        ("strict_period_2", "oscillator", False, 13),
    ],
)
def test_the_published_counts(empty, column, kind, pseudo, most):
    result = empty.enumerate(kind, cells=f"..{most}", pseudo=pseudo, count=True, workers=1)
    expected = [0, 0, *(int(COUNTS[cells][column]) for cells in range(3, most + 1))]
    assert [each.count for each in result.classes] == expected
    assert (result.count, result.new, result.complete) == (sum(expected), 0, True)
    assert [sql(empty.path, f"SELECT * FROM {table}") for table in ("objects", "jobs", "classes", "rules")] == [[]] * 4


# Brute force: every pattern in a small box is run, and is split in every way, by the naive simulator.


def _repeating(transition, period, most):
    """Each pattern in the box that has the period, with its phases."""
    cases = [dict(zip(naive.BLOCK, bits[::-1], strict=True)) for bits in itertools.product((0, 1), repeat=9)]
    table = np.array([transition(lambda x, y, case=case: case[x, y]) for case in cases], np.uint8)
    numbers = np.arange(1, 1 << SIDE * SIDE)
    bits = numbers[np.bitwise_count(numbers) <= most, None] >> np.arange(SIDE * SIDE) & 1
    history = [np.pad(bits.reshape(-1, SIDE, SIDE).astype(np.int16), ((0, 0), (2, 2), (2, 2)))]
    for _ in range(period):
        around = (np.roll(history[-1], (-y, -x), (1, 2)) << i for i, (x, y) in enumerate(naive.BLOCK))
        history.append(table[sum(around)].astype(np.int16))
    for grid in history[0][(history[0] == history[-1]).all(axis=(1, 2))]:
        cells = {(int(x), int(y)): 1 for y, x in np.argwhere(grid)}
        phases = [set(naive.run(transition, cells, generation)) for generation in range(period)]
        if period == 1 or (phases[0] != phases[1] and len(phases[0]) <= len(phases[1])):
            yield phases


def _joined(things, links):
    groups = [{thing} for thing in things]
    for link in links:
        touched = [group for group in groups if group & link]
        groups = [group for group in groups if not group & link] + [set().union(*touched)]
    return [group for group in groups if group]


def _structure(transition, ring, phases):
    period, parents, meetings = len(phases), [], []
    for t, phase in enumerate(phases):
        for x, y in {(x + dx, y + dy) for x, y in phase for dx, dy in naive.BLOCK}:
            near = [offset for offset in [(0, 0), *ring] if (x + offset[0], y + offset[1]) in phase]
            link, following = {(t, x + dx, y + dy) for dx, dy in near}, (t + 1) % period
            subsets = (some for size in range(len(near)) for some in itertools.combinations(near, size + 1))
            if (x, y) in phases[following]:
                parents.append(link | {(following, x, y)})
            elif any(transition(lambda *offset, some=some: int(offset in some)) for some in subsets):
                meetings.append(link)
    live = {(t, x, y) for t, phase in enumerate(phases) for x, y in phase}
    if len(_joined(live, parents + meetings)) > 1:
        return "constellation"

    @functools.cache
    def repeats(group):
        own = [{(x, y): 1 for island in group for u, x, y in island if u == t} for t in range(period)]
        return all(naive.run(transition, own[t], 1) == own[(t + 1) % period] for t in range(period))

    def splits(islands):
        groups = (frozenset(some) for size in range(1, len(islands)) for some in itertools.combinations(islands, size))
        return any(repeats(group) and (repeats(islands - group) or splits(islands - group)) for group in groups)

    return "pseudo" if splits(frozenset(map(frozenset, _joined(live, parents)))) else "strict"


def _in_corner(cells):
    left, top = (min(each) for each in zip(*cells, strict=True))
    return frozenset((x - left, y - top) for x, y in cells)


SQUARE = [m for s, t in itertools.product((1, -1), repeat=2) for m in (((s, 0), (0, t)), ((0, s), (t, 0)))]
HEXAGON = [np.linalg.matrix_power([[1, -1], [1, 0]], n) @ flip for n in range(6) for flip in (SQUARE[0], SQUARE[1])]
RULES = {
    "B36/S23": (naive.generations_rule({3, 6}, {2, 3}), "Moore", SQUARE, 9),
    "B34/S34": (naive.generations_rule({3, 4}, {3, 4}), "Moore", SQUARE, 8),
    "B3/S2-i34q": (naive.tlife, "Moore", SQUARE, 8),
    "B3/S0123": (naive.generations_rule({3}, {0, 1, 2, 3}), "Moore", SQUARE, 5),
    "B2/S0": (naive.generations_rule({2}, {0}), "Moore", SQUARE, 4),
    "B2/S34H": (FAMILIES["B2/S34H"], "hexagonal", HEXAGON, 5),
    "B2/S013V": (FAMILIES["B2/S013V"], "vonNeumann", SQUARE, 5),
    # Its background is alive for good, and what it holds are the holes.
    "B0123478/S01234678": (naive.LIFE, "Moore", SQUARE, 8),
    "B1/S012": (naive.generations_rule({1}, {0, 1, 2}), "Moore", SQUARE, 5),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", RULES)
def test_other_rules_agree_with_brute_force(empty, name):
    transition, neighbourhood, matrices, most = RULES[name]
    total = 0
    for period, kind in ((1, "still-life"), (2, "oscillator")):
        expected = {"strict": set(), "pseudo": set(), "constellation": set()}
        for cells, phases in {_in_corner(phases[0]): phases for phases in _repeating(transition, period, most)}.items():
            expected[_structure(transition, naive.RINGS[neighbourhood], phases)].add(cells)
        for structure in ("strict", "pseudo"):
            result = empty.enumerate(kind, cells=(1, most), pseudo=structure == "pseudo", rule=name, workers=1)
            stored, found = empty.query(kind=kind, structure=structure), set()
            assert result.complete and result.count == result.new == len(stored)
            for entry in stored:
                phases = [naive.run(transition, decode_rle(entry.rle), generation) for generation in range(period)]
                for phase, matrix in itertools.product(phases, matrices):
                    image = _in_corner((np.array(list(phase)) @ np.transpose(matrix)).tolist())
                    if len(image) == entry.population and max(map(max, image)) < SIDE:
                        found.add(image)
            assert found == expected[structure]
            total += len(found)
    assert (total == 0) == name.startswith("B1")


@pytest.mark.slow
def test_what_splits_into_many_groups_but_not_into_two_is_pseudo(empty):
    name = "B2ckn3ek4ijnrwy5aijkr/S02-cn3acy4ijwz"
    dots = set(decode_rle("x = 5, y = 5\n2bo2$obobo2$2bo!"))

    def is_still(cells):
        return quadrat.Pattern.from_cells([(x, y, 1) for x, y in cells], name).advanced(1).population == len(cells)

    shares = (set(some) for size in (1, 2) for some in itertools.combinations(dots, size))
    assert not any(is_still(some) and is_still(dots - some) for some in shares)
    empty.enumerate("still-life", cells=5, pseudo=True, rule=name, workers=1)
    assert empty.find(quadrat.load("2bo2$obobo2$2bo!", rule=name)).parts == {"xs1_1": 5}


@pytest.mark.slow
def test_a_class_is_complete_only_while_all_its_entries_are_there(empty, tmp_path):
    def sizes():
        return {(each.kind, each.structure, each.population): each.count for each in empty.complete_classes()}

    (tmp_path / "beehive.rle").write_text("x = 0, y = 0\nb2o$o2bo$b2o!")
    first, second = (
        empty.import_files(tmp_path / "beehive.rle"),
        empty.import_files(block_pairs(tmp_path / "b.rle", [0])),
    )
    shares, seen = [], []
    result = empty.enumerate("still life", cells=range(5, 8), progress=shares.append, watch=seen.append)
    assert (result.count, result.new, result.complete) == (10, 9, True)
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)
    assert [each for each in seen if each.complete] == [result]
    whole = {("still-life", "strict", cells): count for cells, count in ((5, 1), (6, 5), (7, 4))}
    assert sizes() == whole
    # The enumeration is a source of the beehive too.
    assert (empty.undo(first.id), empty.undo(second.id)) == (0, 1) and sizes() == whole
    empty.delete(empty.find(quadrat.load("beehive")))
    assert sizes().keys() == whole.keys() - {("still-life", "strict", 6)}
    again = empty.import_files(tmp_path / "beehive.rle")
    assert sizes() == whole and empty.undo(again.id) == 1 and len(sizes()) == 2
    result = empty.enumerate("still-life", cells="5..7")
    assert (result.count, result.new, result.complete) == (10, 1, True) and sizes() == whole
    assert empty.check() == []


@pytest.mark.slow
def test_what_was_deleted_while_it_was_stopped_is_found_again(empty, monkeypatch):
    def stop(result):
        if result.new:
            raise KeyboardInterrupt

    monkeypatch.setattr(enumeration_job.EnumerationJob, "largest_shard", 20)
    monkeypatch.setattr("quadrat.jobs.runner._COMMIT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        empty.enumerate("still-life", cells=12, workers=1, watch=stop)
    assert 0 < (before := empty.count()) < 121 and empty.complete_classes() == []
    empty.delete(1)
    result = empty.enumerate("still-life", cells=12, workers=1)
    assert (result.count, result.new, result.complete) == (121, 121 - before + 1, True)


@pytest.mark.slow
def test_a_kill_neither_repeats_nor_misses(tmp_path):
    words = "enumerate", "still-life", "--cells", 15, "--pseudo", "--workers", 2
    quadrat.open_catalog().close()
    with started(*words) as process:
        while process.poll() is None and not sql(tmp_path / "default.db", "SELECT * FROM jobs WHERE done > 0"):
            time.sleep(0.01)
        process.kill()
    with quadrat.open_catalog() as catalog:
        before = catalog.count(rule="Life", kind="still-life", structure="pseudo", population=15)
    resumed = answer(*words)
    assert 0 < before < 620 and (resumed["count"], resumed["new"], resumed["complete"]) == (620, 620 - before, True)


@pytest.mark.slow
def test_a_cluster_stores_the_same(empty, tmp_path):
    from distributed import LocalCluster

    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(host="127.0.0.1", **options) as cluster, empty_catalog(tmp_path / "dask.db") as other:
        assert other.enumerate("still-life", cells=12, scheduler=cluster.scheduler_address).new == 121
        empty.enumerate("still-life", cells=12, workers=1)
        assert exported(other) == exported(empty)


@pytest.mark.slow
def test_the_command():
    done = command("enumerate", "oscillator", "--period", 2, "--cells", "6..8", "--count")
    assert done.stdout.split("\n")[1:] == [
        *("    6        3", "    7        0", "    8        1", ""),
        *("B3/S23 has 4 strict period-2 oscillators of 6 to 8 cells.", ""),
    ]
    done = command("enumerate", "still-life", "--cells", 5, "--rule", "B38/S23")
    assert done.stdout == "B38/S23 has 1 strict still life of 5 cells.\nThe catalog has them all, and 1 is new.\n"
    assert "(see --count)" in refusal("enumerate", "still-life", "--cells", 25)


def test_bad_requests(empty):
    for asked, message in [
        ({"kind": "spaceship"}, "still-life or oscillator"),
        ({"kind": "oscillator", "period": 3}, "period 2"),
        ({"cells": 31, "count": True}, "counted up to 30"),
        ({"kind": "oscillator", "cells": "4..27", "count": True}, "oscillators up to 26"),
        *(({"cells": cells}, "a range like 4..12") for cells in (0, "9..4", "4..", "many", "4-8", range(5, 5))),
        *(({"cells": cells}, "cells must be") for cells in (4.5, None, range(4, 9, 2), (1, 2, 3))),
        ({"rule": "QuadLife"}, "two-state"),
        ({"rule": "R2,C2,S2-3,B3"}, "nine nearest"),
        ({"rule": "B03/S23"}, "alternates"),
        ({"rule": "B3/S23:T20,20"}, "bounded grid"),
    ]:
        with pytest.raises(quadrat.QuadratError, match=message):
            empty.enumerate(**{"kind": "still-life", "cells": 5} | asked)
