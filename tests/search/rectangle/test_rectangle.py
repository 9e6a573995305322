import itertools
import math
import time
from dataclasses import replace

import naive
import naive_census
import pytest
from catalogs import empty_catalog
from families import FAMILIES, rule
from oracles import answer, cells_of, command, decode_rle, refusal, rows, sql, started

import quadrat
from quadrat.search.rectangle import request, worker

COLUMNS = {
    "still-life": "still_lifes",
    "oscillator": "oscillators",
    "spaceship": "spaceships",
    "methuselah": "methuselahs",
}


def shard(name, kind, height, width, cells=0, most=None, cuts=()):
    asked = replace(request.checked(rule(name), kind, height, width, cells, most, None), find_all=True)
    ends = [0, *cuts, total := asked.space.total]
    results = [worker.run_shard(asked, start, stop, math.inf) for start, stop in itertools.pairwise(ends)]
    assert [reached for reached, _ in results] == ends[1:]
    return total, sum(each.tested for _, each in results), [find for _, each in results for find in each.finds]


@pytest.mark.slow
@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize(
    "row", rows("lifelab_counts.csv"), ids=lambda row: f"{row['rows']}x{row['cols']}-{row['full']}"
)
def test_lifelabs_counts(row, kind):
    total, unique, finds = shard("Life", kind, int(row["rows"]), int(row["cols"]), int(row["full"]))
    assert (total, unique, len(finds)) == (int(row["total"]), int(row["unique"]), int(row[COLUMNS[kind]]))
    assert all(find.wanted for find in finds)
    if kind == "methuselah" and finds:
        assert max(find.records[0].entry.lifespan for find in finds) == int(row["longest_lifespan"])


def _turns(cells):
    for flip, sx, sy in itertools.product((0, 1), (1, -1), (1, -1)):
        yield {(sx * (y if flip else x), sy * (x if flip else y)): state for (x, y), state in cells.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "height", "width", "size", "images"),
    [
        ("B3/S23", 2, 4, 0, _turns),
        ("/2/3", 3, 2, 0, _turns),
        ("Immigration", 3, 3, 3, _turns),
        ("W30", 2, 3, 0, lambda cells: [cells]),
        ("ETPCA-0347", 2, 2, 3, naive_census.triangle_images),
    ],
)
def test_against_listing_every_pattern(name, height, width, size, images):
    places = list(itertools.product(range(width), range(height)))
    if "ETPCA" in name:
        chosen = itertools.combinations(itertools.product(places, range(6)), size)
        patterns = [{p: sum(1 << bit for q, bit in some if q == p) for p, _ in some} for some in chosen]
    else:
        fillings = itertools.product(range(rule(name).states), repeat=len(places))
        patterns = [{place: state for place, state in zip(places, states, strict=True) if state} for states in fillings]
        patterns = [cells for cells in patterns if cells and size in (0, len(cells))]

    def least(cells):
        return min(map(naive_census.normalised, images(cells)))

    def kind_of(start):
        cells = start
        for generation in range(1, 9):
            cells = naive.run(FAMILIES[name], cells, 1)
            if cells and naive_census.normalised(cells) == naive_census.normalised(start):
                return "spaceship" if cells != start else "oscillator" if generation > 1 else "still-life"
        return None

    kinds = {form: kind_of(cells) for form, cells in {least(cells): cells for cells in patterns}.items()}
    for kind in ("still-life", "oscillator", "spaceship"):
        total, unique, finds = shard(name, kind, height, width, size, 8, cuts=(1, 7, 40))
        assert (total, unique) == (len(patterns), len(kinds))
        assert sorted(least(decode_rle(find.rle)) for find in finds) == sorted(f for f in kinds if kinds[f] == kind)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind", "height", "width", "cells", "wanted"),
    [
        ("Life", "spaceship", 3, 3, 0, "glider"),
        ("Life", "spaceship", 4, 5, 9, "lwss"),
        ("ETPCA-0347", "spaceship", 3, 2, 6, "etpca-glider"),
        ("ETPCA-0347", "oscillator", 2, 1, 3, "etpca-rotator"),
        ("QuadLife", "spaceship", 3, 3, 5, "ACD$A$.A!"),
    ],
)
def test_what_searches_find(catalog, name, kind, height, width, cells, wanted):
    finds = shard(name, kind, height, width, cells, {"oscillator": 42}.get(kind, 12 if name == "QuadLife" else 6))[2]
    assert catalog.add(quadrat.load(wanted, rule=name)).apgcode in {find.records[0].entry.apgcode for find in finds}


def test_the_far_end_of_a_vast_search():
    asked = replace(request.checked(rule("QuadLife"), "still-life", 10, 10, 0, None, None), find_all=True)
    assert asked.space.total == 5**100 - 1
    assert asked.space.pattern(5**100 - 2) == (list(range(100)), [3] * 100)
    assert worker.run_shard(asked, 5**100 - 2, 5**100 - 1, 1)[1].tested == 1


def test_an_unknown_fate_is_kept_and_reported(catalog):
    position = catalog.search("methuselah", rows=3, cols=3, cells=5, max_generation=500, all=True, workers=1)
    unknown = [
        entry
        for entry in catalog.query(source="search", population=5)
        if entry.kind == "unknown" or (entry.lifespan or 0) > 500
    ]
    assert position.unknown == len(unknown) == 2 and "unknown" in {entry.kind for entry in unknown}


@pytest.mark.slow
def test_stopping_at_each_find_and_continuing(tmp_path):
    file = tmp_path / "Last Search"
    first = answer("search", "spaceship", "--rows", 3, "--cols", 3, "-o", file)
    assert first.items() >= {"total": 511, "found": 1, "complete": False}.items()
    lines = file.read_text().splitlines()
    assert lines[:9] == [
        "Spaceship",
        "000100000",
        "110011111",
        "100",
        "0",
        "3 3",
        *(str(first[k]) for k in ("current", "unique")),
        "5",
    ]
    cells = {tuple(map(int, line.split()))[::-1]: 1 for line in lines[9:]}
    assert cells == cells_of(quadrat.load(first["finds"][0]["rle"])) and first["finds"][0]["name"] == "Glider"
    second = answer("search", "continue")
    assert second["found"] == 2 and second["current"] > first["current"]
    assert answer("search", "continue").items() >= {"unique": 85, "found": 2, "complete": True}.items()
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r"))
    elsewhere = answer("search", "continue", file, "--catalog", tmp_path / "other.db")
    assert (elsewhere["current"], elsewhere["unique"]) == (second["current"], second["unique"])
    assert file.read_text().splitlines()[6] == str(second["current"])


@pytest.mark.slow
def test_a_file_in_another_order_starts_again(tmp_path):
    file = tmp_path / "Last Search"
    file.write_bytes(text := b"Still Life\r000100000\r110011111\r1\r0\r3 3\r300\r60\r2\r1 1\r3 3\r")
    done = command("search", "continue", file, "--all")
    assert "starts again" in done.stderr and "Unique   85" in done.stdout and "Found    4" in done.stdout
    assert file.read_bytes() == text
    file.write_bytes(text[:-8])
    assert "ends before a cell's row" in refusal("search", "continue", file)
    file.write_bytes(text.replace(b"000100000", b"B3"))
    assert "line 2: expected the birth rule" in refusal("search", "continue", file)


@pytest.mark.slow
def test_a_kill_neither_repeats_nor_misses(tmp_path):
    words = "search", "oscillator", "--rows", 4, "--cols", 5, "--all", "--max-generation", 200, "--workers"
    quadrat.open_catalog().close()
    with started(*words, 2) as process:
        while not sql(tmp_path / "default.db", "SELECT * FROM jobs WHERE done > 0"):
            time.sleep(0.01)
        process.kill()
    assert sql(tmp_path / "default.db", "SELECT done < 1048575 FROM jobs") == [(1,)]
    resumed, unbroken = (
        answer("search", "continue", "--workers", 2),
        answer(*words, 1, "--catalog", tmp_path / "other.db"),
    )
    assert all(resumed[key] == unbroken[key] for key in ("total", "current", "unique", "found", "complete"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gun", "--rows", 2, "--cols", 2], "a search is for a still-life"),
        (["oscillator", "--rows", 11, "--cols", 10], "1 to 100 cells"),
        (["oscillator", "--rows", 2, "--cols", 2, "--cells", 5], "from 1 to 4"),
        (["methuselah", "--rows", 2, "--cols", 2, "--max-generation", 10], "from 50 to"),
        (["oscillator", "--rows", 2, "--cols", 2, "--rule", "QuadLife", "-o", "last"], "only Life-like"),
        (["continue"], "no search to continue"),
    ],
)
def test_bad_requests(words, message):
    assert message in refusal("search", *words)


def test_only_strict_objects_are_stored_unless_the_others_are_asked_for(tmp_path):
    """Of the still lifes in 2 by 5, one is two blocks."""
    with empty_catalog(tmp_path / "empty.db") as catalog:
        strict = catalog.search("still-life", rows=2, cols=5, all=True, workers=1)
        assert {entry.structure for entry in catalog.query()} == {"strict"}
        passed_over = catalog.search("still-life", rows=2, cols=5, cells=8, workers=1)
        assert (passed_over.found, passed_over.non_strict, passed_over.finds, passed_over.complete) == (1, 1, (), True)
        every = catalog.search("still-life", rows=2, cols=5, all=True, constellations=True, workers=1)
        assert (every.unique, every.found) == (strict.unique, strict.found)
        assert (strict.non_strict, every.non_strict, every.new, catalog.count(structure="pseudo")) == (1, 0, 1, 1)


def test_constellations_that_were_passed_over_are_stored_when_they_are_asked_for(tmp_path):
    with empty_catalog(tmp_path / "empty.db") as catalog:
        assert catalog.search("still-life", rows=2, cols=5, all=True, workers=1).non_strict == 1
        again = catalog.continue_search(constellations=True, workers=1)
        assert again.complete and (again.non_strict, catalog.count(structure="pseudo")) == (0, 1)


@pytest.mark.slow
def test_a_complete_search_names_its_bounds():
    words = "search", "methuselah", "--rows", 2, "--cols", 5, "--all", "--workers", 1
    assert "1 to 9 cells in 5 columns and 2 rows, for a lifespan from 50 to 100,000" in command(*words).stdout
    assert answer(*words)["bounds"].items() >= {"max_cells": 9, "max_generation": 100_000}.items()
