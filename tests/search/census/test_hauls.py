"""A haul's counts are true whatever has happened to the catalog, and however its soups were shared out."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from catalogs import empty_catalog
from oracles import command, sql

from quadrat.search.census.job import CensusJob

HAUL = {"seed": "k_i", "workers": 1}


def counts(catalog):
    return {entry.apgcode: (each.count, each.soups) for entry in catalog.query() for each in entry.occurrences}


@pytest.fixture
def first(tmp_path):
    """A catalog with the haul's first 20 soups."""
    with empty_catalog(tmp_path / "first.db") as catalog:
        catalog.census(20, **HAUL)
        yield catalog


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The result of 21 soups, and the counts that they store."""
    with empty_catalog(tmp_path_factory.mktemp("whole") / "whole.db") as catalog:
        return catalog.census(21, **HAUL).census, counts(catalog)


@pytest.mark.slow
def test_a_deleted_object_keeps_its_count_and_no_soup_is_run_again(first, whole):
    first.delete(*first.query(apgcode="xp2_7"))
    seen = []
    result = first.census(21, **HAUL, watch=seen.append)
    assert result.census["xp2_7"] == 204 and (result.census, counts(first)) == whole
    assert seen[0].soups == result.counted_before == 20


def test_the_same_census_brings_a_deleted_object_back(first):
    before = counts(first)
    first.delete(*first.query(apgcode="xp2_7"))
    assert first.census(20, **HAUL).new == ("xp2_7",) and counts(first) == before


@pytest.mark.slow
def test_a_haul_that_came_in_part_from_elsewhere_is_counted_again(first, whole, tmp_path):
    first.export(tmp_path / "some.jsonl", kind="oscillator")
    with empty_catalog(tmp_path / "other.db") as other:
        report = other.import_files(tmp_path / "some.jsonl", workers=1)
        result = other.census(21, **HAUL)
        assert (result.census, counts(other)) == whole and result.counted_before == 20
        other.undo(report.id)
        assert (other.census(21, **HAUL).census, counts(other)) == whole


def test_an_old_backup_does_not_pass_its_counts_off_as_a_longer_hauls(first, tmp_path):
    first.export(tmp_path / "backup.jsonl")
    first.census(21, **HAUL)
    first.delete(*first.query(apgcode="xp2_7"))
    first.import_files(tmp_path / "backup.jsonl", workers=1)
    assert first.query(apgcode="xp2_7") and "xp2_7" not in counts(first)
    first.census(21, **HAUL)
    assert counts(first)["xp2_7"] == (204, 21)


def test_counts_that_were_made_in_another_way_are_replaced(first, whole):
    """Release cff8369 kept no totals of its own, and some of its counts are greater than today's."""
    sql(first.path, "UPDATE jobs SET tallies = '{}'", "UPDATE occurrences SET count = count + 1000")
    assert (first.census(21, **HAUL).census, counts(first)) == whole


def test_counting_again_can_be_stopped_and_spoils_nothing(first, whole, monkeypatch):
    monkeypatch.setattr(CensusJob, "largest_shard", 5)
    sql(first.path, "DELETE FROM jobs")
    before, seen = counts(first), []

    def stop(now):
        if now.soups:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        first.census(21, **HAUL, watch=stop)
    assert counts(first) == before
    assert (first.census(21, **HAUL, watch=seen.append).census, counts(first)) == whole and seen[0].soups == 5


@pytest.mark.slow
def test_what_is_stored_does_not_depend_on_when_it_is_committed(tmp_path, monkeypatch):
    monkeypatch.setattr("quadrat.jobs.runner._COMMIT_SECONDS", 0)
    monkeypatch.setattr(CensusJob, "wait_by_commit", 0)
    stored = []
    for shard in (1, 12):
        monkeypatch.setattr(CensusJob, "largest_shard", shard)
        with empty_catalog(tmp_path / f"{shard}.db") as catalog:
            assert catalog.census(12, rule="QuadLife", min_lifespan=2000, **HAUL).long_lived
            stored.append(([entry.rle for entry in catalog.query(sort="id")], counts(catalog)))
    assert stored[0] == stored[1]


@pytest.mark.slow
def test_threads_that_search_at_once_get_one_threads_answers(tmp_path):
    def searches(catalog):
        with catalog:
            catalog.census(60, **HAUL)
            catalog.search("oscillator", rows=3, cols=4, all=True, workers=1)
            catalog.enumerate("still-life", cells=9, workers=1)
            catalog.survey(particles=3, radius=1, max_period=30, rule="ETPCA-0157", workers=1)
            return sorted(entry.rle for entry in catalog.query()), counts(catalog)

    alone, *others = (empty_catalog(tmp_path / f"{number}.db") for number in range(4))
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(searches, others)) == [searches(alone)] * 3


@pytest.mark.slow
def test_the_table_has_the_names_that_were_announced():
    done = command("census", "--soups", 30, "--seed", "a", "--rule", "B3/S2378", "--workers", 1)
    announced = dict(re.findall(r"new \S+ (\S+) \((.*)\) in soup", done.stderr))
    listed = {code: name.strip() for code, name in re.findall(r"% +(\S+)(.*)", done.stdout)}
    shared = announced.keys() & listed.keys()
    assert len(shared) > 5 and {code: listed[code] for code in shared} == {code: announced[code] for code in shared}
