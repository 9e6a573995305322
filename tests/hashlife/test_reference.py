"""The reference Hashlife in docs/internals/hashlife.md."""

import re

import naive
import pytest
from oracles import ROOT, cells_of

import quadrat


@pytest.fixture(scope="module")
def reference():
    names = {"__name__": __name__}
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/internals/hashlife.md").read_text())[1], names)
    return names


def later(reference, cells, exponent):
    """The result 2^exponent generations on, which must be at least 64, for cells within 32 of the origin."""

    def build(level, x, y):
        if not level:
            return reference["CELLS"][(x, y) in cells]
        half = 1 << (level - 1)
        return reference["join"](*(build(level - 1, x + dx, y + dy) for dy in (0, half) for dx in (0, half)))

    node = build(6, -32, -32)
    while node.level < exponent + 2:
        node = reference["padded"](node)
    return reference["result"](node)


def listed(node, x, y):
    if not node.level or not node.population:
        return {(x, y): 1} if node.population else {}
    half, cells = 1 << (node.level - 1), {}
    for index, quarter in enumerate(node.quarters):
        cells |= listed(quarter, x + index % 2 * half, y + index // 2 * half)
    return cells


@pytest.mark.parametrize("seed", range(3))
def test_it_matches_the_naive_simulator(reference, seed):
    cells = naive.soup(seed, 2, 12, 12, -6, -6)
    assert listed(later(reference, cells, 6), -64, -64) == naive.run(naive.LIFE, cells, 64)


@pytest.mark.slow
def test_it_matches_quadrat_far_ahead(reference):
    gun = quadrat.load("gosper-gun").shifted(-18, 0)
    assert later(reference, cells_of(gun), 40).population == gun.advanced(2**40).population
