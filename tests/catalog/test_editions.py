"""Merging editions of one haul: of more soups or fewer, and counted in an earlier way or a later."""

import itertools
import json
import random

import pytest
from catalogs import empty_catalog, exported

from quadrat import load
from quadrat.properties import frequency, key_of

CODES = ("zz_GROWING", "yl144_1_16_afb5f3db909e60548f086e22ee3353ac", "ov_s99", "ov_p30")


@pytest.fixture(scope="module")
def heading(tmp_path_factory):
    """An export's first line, and Life's."""
    with empty_catalog(tmp_path_factory.mktemp("heading") / "a.db") as catalog:
        catalog.add(load("block"))
        return "".join(exported(catalog).splitlines(keepends=True)[:2])


def edition(path, heading, soups, counting, counts):
    haul = {"source": "census", "symmetry": "C1", "seed": "s", "soups": soups, "counting": counting}
    lines = (
        {"key": key_of(code), "kind": "growing", "apgcode": code, "occurrences": [haul | {"count": count}]}
        for code, count in counts.items()
    )
    path.write_text(heading + "".join(json.dumps(line) + "\n" for line in lines))
    return path


def counts_in(catalog):
    entries = catalog.query()
    assert {entry.id for entry in catalog.query(occurrences="1..")} == {
        e.id for e in entries if frequency(e.occurrences)
    }
    return {entry.apgcode: (each.count, each.soups) for entry in entries for each in entry.occurrences}


@pytest.mark.parametrize("step", [1, -1])
def test_a_soup_is_not_kept_under_two_ways_of_counting(tmp_path, heading, step):
    released = edition(tmp_path / "old.jsonl", heading, 1000, None, {CODES[0]: 2, CODES[2]: 7})
    later = edition(tmp_path / "new.jsonl", heading, 1000, 2, {CODES[1]: 2, CODES[2]: 6})
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.import_files([released, later][::step], workers=1)
        assert counts_in(catalog) == {CODES[1]: (2, 1000), CODES[2]: (6, 1000)}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_best_edition_stands_after_any_imports_and_undos(tmp_path, heading, seed):
    draw, imported = random.Random(seed), {}
    with empty_catalog(tmp_path / "a.db") as catalog:
        for turn in range(14):
            if imported and draw.random() < 0.4:
                catalog.undo(number := draw.choice(list(imported)))
                del imported[number]
            else:
                counts = {code: draw.randrange(1, 9) for code in draw.sample(CODES, 2)}
                given = draw.choice([10, 20, 30]), draw.choice([1, 2]), counts
                imported[catalog.import_files(edition(tmp_path / f"{turn}.jsonl", heading, *given), workers=1).id] = (
                    given
                )
            best, expected = max((each[:2] for each in imported.values()), default=None), {}
            for soups, counting, counts in imported.values():
                for code, count in counts.items() if (soups, counting) == best else ():
                    expected[code] = max(expected.get(code, (0, 0)), (count, soups))
            assert counts_in(catalog) == expected


@pytest.mark.slow
def test_a_longer_haul_that_lacks_an_entry_leaves_it_no_count_from_fewer_soups(tmp_path):
    with empty_catalog(tmp_path / "ours.db") as ours, empty_catalog(tmp_path / "theirs.db") as theirs:
        ours.census(2, seed="k_test", workers=1)
        theirs.census(21, seed="k_test", workers=1)
        theirs.delete(theirs.find(load("blinker")))
        before, number = exported(ours), ours.merge(theirs.path).id
        assert counts_in(ours) == counts_in(theirs) and "xp2_7" not in counts_in(ours)
        ours.undo(number)
        assert exported(ours) == before


@pytest.mark.slow
def test_an_undo_keeps_a_count_that_the_census_has_not_changed_for_a_while(tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog, empty_catalog(tmp_path / "b.db") as plain:
        for each in (catalog, plain):
            each.census(20, seed="k_test", workers=1)
        (tmp_path / "all.txt").write_text("\n".join(counts_in(catalog)))
        number = catalog.import_files(tmp_path / "all.txt", workers=1).id
        for each, soups in itertools.product((catalog, plain), (21, 22)):
            each.census(soups, seed="k_test", workers=1)
        catalog.undo(number)
        assert exported(catalog) == exported(plain)
