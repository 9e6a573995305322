import zlib

import pytest
from catalogs import empty_catalog
from oracles import cells_of, sql

import quadrat

HEXAGONAL = "B2/S34H"
# For the seed k_test0: the soup's symmetry, and the CRC of its sorted cells as lifelib 2.5.6's hashsoup gives them.
# For C3_1, D6_1 and D12 its first square was put at the origin, where lifelib's depends on the processor.
ON_HEXAGONS = {
    **{"C1": ("C1", 897654492), "8x32": ("C1", 2964927845), "C2_1": ("C2", 3293695774), "C2_4": ("C2", 2874518420)},
    **{"D2_x": ("D2", 664866737), "D2_xo": ("D2", 3898201323), "D4_x1": ("D4", 978945021), "D4_x4": ("D4", 990509988)},
    **{"C3_1": ("C3", 1301575154), "C6": ("C6", 3028499860), "D6_1": ("D6", 2624542246), "D6_1o": ("D6", 4269753863)},
    "D12": ("D12", 1735781716),
}
ON_SQUARES = {
    **{"D2_+1_gO1s0": 2132266511, "D2_+1_gO1s1": 734041081, "D2_+1_gO1s2": 2521361671, "iC1": 3521724305},
    **{"iiC1": 2415918200, "iD8_1": 361389014, "iiiD2_+1_gO1s1": 845815580, "i1x256": 868304090},
}


def checksum(cells):
    left, top = min(x for x, _ in cells), min(y for _, y in cells)
    return zlib.crc32(str(sorted((x - left, y - top) for x, y in cells)).encode())


@pytest.mark.parametrize("symmetry", ON_HEXAGONS)
def test_hexagonal_soups_are_lifelibs(symmetry):
    soup = quadrat.load(f"soup:k_test0/{symmetry.lower()}", rule=HEXAGONAL)
    assert (quadrat.identify(soup, max_generation=1).symmetry, checksum(cells_of(soup))) == ON_HEXAGONS[symmetry]


@pytest.mark.parametrize("symmetry", ON_SQUARES)
def test_gutter_and_inflated_soups_are_the_mirror_images_of_lifelibs(symmetry):
    soup = quadrat.soup("k_test0", symmetry=symmetry.upper())
    assert checksum([(-x, y) for x, y in cells_of(soup)]) == ON_SQUARES[symmetry]


@pytest.mark.parametrize(("rule", "symmetry"), [(HEXAGONAL, "D12"), ("Life", "D2_+1_gO1s0"), ("Life", "iiC1")])
def test_their_census_is_that_of_identify(rule, symmetry, tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        result = catalog.census(1, seed="k_test", rule=rule, symmetry=symmetry)
    assert result.census == quadrat.identify(quadrat.soup("k_test0", rule=rule, symmetry=symmetry)).census != {}


@pytest.mark.parametrize(
    ("rule", "symmetry", "message"),
    [
        ("Life", "C6", "for hexagonal rules"),
        ("Life", "iiiiC1", "at most 3 times"),
        (HEXAGONAL, "iC1", "can't be inflated"),
        (HEXAGONAL, "C5", "D6_1o"),
        ("ETPCA-0347", "iC1", "only the symmetry C1"),
    ],
)
def test_soups_that_a_rule_lacks(rule, symmetry, message):
    with pytest.raises(quadrat.QuadratError, match=message):
        quadrat.soup("a", rule=rule, symmetry=symmetry)


@pytest.mark.slow
def test_a_hexagonal_haul_of_mirrored_soups_is_left_as_it_is(tmp_path):
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.census(3, seed="k_test", rule=HEXAGONAL)
        sql(catalog.path, "UPDATE hauls SET soup = 'apgsearch'", "DELETE FROM jobs")
        before = catalog.query()
        with pytest.warns(UserWarning, match="nothing is stored"):
            catalog.census(9, seed="k_test", rule=HEXAGONAL)
        assert catalog.query() == before != []
