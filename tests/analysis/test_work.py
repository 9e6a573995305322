"""What an import finds depends on the pattern alone."""

import itertools
import time

import pytest

import quadrat
from quadrat import load
from quadrat.analysis import cells as arrays
from quadrat.analysis import work
from quadrat.analysis.observer import Observer
from quadrat.importing import tasks

PATTERNS = {
    "seed": lambda: load("r-pentomino"),
    "gun": lambda: load("gosper-gun"),
    "sheet": lambda: load("xs20_g4q2r8brz11") | load("pulsar").shifted(40, 0) | load("xs8_rr").shifted(80, 0),
    "long period": lambda: load("xp30_w33z8kqrqk8zzzx33") | load("xp14_j9d0d9j").shifted(60, 0),
    "colours": lambda: load("ACD$A$.A!", rule="QuadLife"),
    "particles": lambda: load("HpXX$..pH!", rule="ETPCA-0347"),
    "synthesis": lambda: load("bo$2bo$3o7$8b3o$8bo$9bo!").described(name="A synthesis"),
    "step": lambda: (load("glider") | load("xs10_0cp3z32").shifted(11, 9)).described(name="A synthesis"),
}


def spending(monkeypatch, pattern):
    """The work that is left at the end of each limit that importing the pattern sets."""
    allowances, make = [], work.Allowance
    with monkeypatch.context() as patch:
        patch.setattr(work, "Allowance", lambda *fields: allowances.append(make(*fields)) or allowances[-1])
        outcome = tasks.of_pattern(lambda: pattern, "a", tasks.Limits(100_000, 5.0), False)
    return [allowance.cells for allowance in allowances], outcome


@pytest.mark.parametrize("name", PATTERNS)
def test_the_count_is_the_same_whatever_is_remembered_and_however_time_passes(monkeypatch, name):
    with quadrat.Engine(threads=1):
        first = spending(monkeypatch, PATTERNS[name]())
    for clock in ("monotonic", "perf_counter", "thread_time"):
        monkeypatch.setattr(time, clock, itertools.count(getattr(time, clock)(), 0.05).__next__)
    assert spending(monkeypatch, PATTERNS[name]()) == first
    assert min(first[0]) < 5.0 * work._CELLS_IN_A_SECOND


def test_a_run_that_would_pass_the_limit_is_not_begun():
    cells, observer = arrays.of_pattern(load("pulsar")), Observer(load("pulsar").rule)
    with work.limit(0.01):
        with pytest.raises(work.OutOfWork):
            observer.populations(cells, 10**6)
        assert observer.populations(cells, 4).tolist() == [48, 56, 72, 48]


def test_more_work_finishes_what_less_does_not():
    outcomes = (tasks.of_objects(load("acorn"), "a", tasks.Limits(100_000, seconds)) for seconds in (0.01, 1))
    assert [outcome.objects[0][0].entry.kind for outcome in outcomes] == ["unknown", "methuselah"]


@pytest.mark.slow
def test_a_slow_ship_is_identified_beside_a_large_file(catalog, golly, tmp_path):
    (tmp_path / "pad.rle").write_text("#C padding padding padding padding\n" * 32_000 + "2o$2o!")
    ship = golly / "Patterns/Life/Spaceships/adjustable-Corder-lineship.rle"
    catalog.import_files([ship, tmp_path / "pad.rle"], workers=1)
    (entry,) = catalog.query(source=ship.name)
    assert (entry.kind, entry.period, entry.speed) == ("spaceship", 6144, "c/12 diagonal")


def test_what_takes_far_longer_than_its_count_is_skipped_and_not_stored(monkeypatch):
    monkeypatch.setattr(time, "process_time", itertools.count(0, 1000).__next__)
    outcome = tasks.attempt(lambda: tasks.of_objects(load("acorn"), "a", tasks.Limits(100_000, 1)))
    assert not outcome.objects and "far longer" in outcome.skipped[0].reason
