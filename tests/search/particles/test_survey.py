"""The survey of an ETPCA's particles."""

import contextlib
import itertools

import naive
import naive_census
import naive_etpca
import numpy as np
import pytest
from catalogs import empty_catalog
from oracles import answer, cells_of, command

import quadrat
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.search.particles import job as survey_job
from quadrat.search.particles import worker
from quadrat.search.particles.seeds import Seeds, SquareSeeds

# The six triangles around the top-left corner of square (0, 0).
HEXAGON = [(0, 0, 56), (0, 0, 7), (-1, 0, 7), (-1, -1, 56), (-1, -1, 7), (0, -1, 56)]


def least_image(cells):
    return min(map(naive_census.normalised, naive_census.triangle_images(cells)))


def naive_survey(identifier, most, longest):
    transition, found = naive.etpca(identifier), set()
    namer = naive_census.Namer(transition, naive_census.triangle_images)
    particles = [(x, y, 1 << bit) for x, y, half in HEXAGON for bit in range(6) if half >> bit & 1]
    choices = (some for size in range(1, most + 1) for some in itertools.combinations(particles, size))
    seeds = (naive_etpca.squares({particle: particle[2] for particle in some}) for some in choices)
    for start in {least_image(cells): cells for cells in seeds}.values():
        cells = start
        for period in range(1, longest + 1):
            if not (cells := naive.run(transition, cells, 1)):
                break
            if naive_census.normalised(cells) == naive_census.normalised(start):
                if len(naive_etpca.parts(transition, start, most * period)) == 1:
                    found.add(namer.name(start))
                    if period == 2 and cells == start:
                        both = naive_etpca.triangles(start) | naive_etpca.triangles(naive.run(transition, start, 1))
                        found.add(namer.name(naive_etpca.squares(both)))
                break
    return found, namer


@pytest.mark.slow
@pytest.mark.parametrize(("identifier", "longest"), [("0157", 30), ("0347", 8), ("0120", 12)])
def test_against_trying_every_seed(tmp_path, identifier, longest):
    expected, namer = naive_survey(identifier, 3, longest)
    with empty_catalog(tmp_path / "empty.db") as catalog:
        result = catalog.survey(particles=3, radius=1, max_period=longest, rule=f"ETPCA-{identifier}", workers=1)
        found = [namer.name(cells_of(quadrat.load(entry.rle))) for entry in catalog.query()]
        assert sorted(found) == sorted(expected) != [] and catalog.check() == []
    assert (result.total, result.count, result.new, result.complete) == (9 + 36 + 84, len(found), len(found), True)


@pytest.mark.slow
@pytest.mark.parametrize(("symmetry", "centres"), [("C1", 1), ("C3", 3)])
def test_every_seed_is_tried_in_some_rotation_wherever_shards_are_cut(symmetry, centres):
    order = int(symmetry[1])
    seeds, tried, families = Seeds(2 * order, 1, symmetry), set(), {}

    def form(family, choice):
        cells = {(x, y): state for x, y, state in worker._cells(family.particles(choice), "fedcba").tolist()}
        alike = [naive_census.normalised(image) for image in naive_census.triangle_images(cells)]
        assert alike.count(alike[0]) % order == 0
        return min(alike)

    for start, stop in itertools.pairwise([0, 1, 4, 5, seeds.total]):
        for family, rows in seeds.between(start, stop):
            families[id(family)] = family
            tried |= {form(family, row) for row in rows.tolist()}
    choices = ((each, itertools.combinations(range(len(each.pieces)), n)) for each in families.values() for n in (1, 2))
    assert len(families) == centres and tried == {form(each, some) for each, all_of in choices for some in all_of}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["PCA_5", "ESPCA-fe3a10"])
def test_squares_against_identifying_every_seed(tmp_path, name):
    """This passes over the compiled filter, and the seeds' rotations."""
    rule, squares = quadrat.load_rule(name), [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
    particles, expected = [(x, y, 1 << bit) for x, y in squares for bit in range(4)], set()
    observer = Observer(rule)
    for some in (some for size in (1, 2, 3) for some in itertools.combinations(particles, size)):
        cells = arrays.normalised(arrays.merged(np.array(some)))
        if cycle := observer.cycle(cells, 12):
            found = Analysis(cells, observer, period=cycle.period).identity
            expected |= {found.apgcode} if found.structure == "strict" else set()
    with empty_catalog(tmp_path / "empty.db") as catalog:
        result = catalog.survey(particles=3, radius=1, max_period=12, rule=name, workers=1)
        assert {entry.apgcode for entry in catalog.query()} == expected != set() and catalog.check() == []
    assert result.total == 20 + 190 + 1140


@pytest.mark.slow
@pytest.mark.parametrize(("symmetry", "centres"), [("C2", 3), ("C4", 2)])
def test_symmetric_seeds_on_squares(symmetry, centres):
    order = int(symmetry[1])
    seeds = SquareSeeds(2 * order, 1, symmetry)

    def images(family, choice):
        cells = worker._cells(family.particles(list(choice)), "swne").tolist()
        seed = quadrat.Pattern.from_cells(cells, "PCA_4")
        return [naive_census.normalised(cells_of(seed.rotated(90 * turn))) for turn in range(4)]

    lots = list(seeds.between(0, seeds.total))
    tried = [images(family, row) for family, rows in lots for row in rows.tolist()]
    assert len({id(family) for family, _ in lots}) == centres and all(each[0] == each[4 // order] for each in tried)
    for family, rows in lots:
        every = itertools.combinations(range(len(family.pieces)), rows.shape[1])
        assert {min(images(family, choice)) for choice in every} <= set(map(min, tried))


def test_the_glider_of_period_12_in_espca_01c5ef(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        catalog.survey(particles=4, ships=True, max_period=12, rule="ESPCA-01c5ef", workers=1)
        assert [(entry.period, entry.speed) for entry in catalog.query()] == [(12, "c/12 diagonal")]


def test_a_flashing_background():
    asked = survey_job.request(quadrat.load_rule("ETPCA-7620"), 2, 1, "C1", 24, 100, False)
    records = worker.run_shard(asked, 0, asked.seeds.total, 60)[1]
    assert records
    for record in records:
        pattern = entries.pattern_of(record)
        assert pattern.advanced(record.entry.period) == pattern


@pytest.mark.slow
def test_the_command_finds_the_block_again_after_it_is_deleted(tmp_path):
    words = "survey", "--particles", 3, "--radius", 1, "--symmetry", "c3", "--max-period", 2, "--workers", 1
    assert answer(*words).items() >= {"count": 2, "new": 0, "complete": True}.items()
    assert answer(*words)["new"] == 0
    answer("catalog", "delete", "etpca-block")
    assert answer(*words).items() >= {"count": 2, "new": 1}.items()
    assert answer(*words)["bounds"]["max_width"] == 32 and "32 squares across" in command(*words).stdout


@pytest.mark.slow
@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_find_that_is_deleted_half_way_is_not_said_to_be_there(tmp_path, monkeypatch, is_stopped):
    monkeypatch.setattr(survey_job.SurveyJob, "largest_shard", 40)
    monkeypatch.setattr("quadrat.jobs.runner._COMMIT_SECONDS", 0)
    asked, deleted = {"particles": 3, "radius": 1, "max_period": 30, "rule": "ETPCA-0157", "workers": 1}, []
    with empty_catalog(tmp_path / "a.db") as catalog, empty_catalog(tmp_path / "whole.db") as whole:

        def delete_one(now):
            if now.count and not deleted:
                deleted.append(catalog.delete(catalog.query()[0]))
                if is_stopped:
                    raise KeyboardInterrupt

        with contextlib.suppress(KeyboardInterrupt):
            assert not catalog.survey(**asked, watch=delete_one).complete
        result = catalog.survey(**asked)
        assert deleted and result.complete and result.count == catalog.count() == whole.survey(**asked).count


@pytest.mark.slow
@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"rule": "Life"}, "ETPCA"),
        ({"rule": "PCA_11"}, "is not one"),
        ({"rule": "PCA_4", "symmetry": "C3"}, "C2 or C4"),
        ({"particles": 0}, "from 1 to 72"),
        ({"particles": 20, "radius": 3}, "the limit is"),
        ({"symmetry": "D4"}, "C1 or C3"),
        ({"max_particles": 500}, "longest period is 4,000"),
    ],
)
def test_refusals(catalog, asked, message):
    with pytest.raises(quadrat.QuadratError, match=message):
        catalog.survey(**{"particles": 3} | asked)
