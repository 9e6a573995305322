"""Every search works in every family of rules, or refuses it by name."""

import pytest
from catalogs import empty_catalog
from oracles import cells_of

import quadrat

SEARCHES = {
    "census": lambda catalog, **how: catalog.census(2, seed="s", max_generation=200, max_period=64, **how),
    "search": lambda catalog, **how: catalog.search("oscillator", rows=1, cols=2, cells=2, max_generation=8, **how),
    "enumerate": lambda catalog, **how: catalog.enumerate("still-life", cells=4, **how),
    "survey": lambda catalog, **how: catalog.survey(particles=2, radius=1, max_period=8, **how),
    "solve": lambda catalog, **how: catalog.solve("oscillator", period=2, rows=2, cols=2, **how),
}
RULES = {
    "B2/S34H": "census search enumerate solve",
    "B013/S02": "census search solve",
    "/2/3": "census search solve",
    "WireWorld": "census search solve",
    "LifeHistory": "census search",
    "ETPCA-0157": "census search survey solve",
    "PCA_4": "census search survey solve",
    "BBM": "",
    "R2,C0,M0,S5..9,B7..8,NM": "census",
    "R1,C0,M0,S3..5,B4..4,NL": "",
    "B3/S23:T20,20": "",
}


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("name", RULES)
def test_it_works_or_names_the_rule(tmp_path, name, search):
    rule = quadrat.load_rule(name)
    with empty_catalog(tmp_path / "empty.db") as catalog:
        if search in RULES[name].split():
            SEARCHES[search](catalog, rule=rule, workers=1)
            assert catalog.check() == []
        else:
            with pytest.raises(quadrat.QuadratError) as refusal:
                SEARCHES[search](catalog, rule=rule, workers=1)
            assert rule.name in str(refusal.value)


def test_a_census_of_particles_on_squares_counts_every_particle(tmp_path):
    """PCA_4 conserves particles, so a soup's objects have just those that it began with."""
    soups = [cells_of(quadrat.soup(f"t{number}", rule="PCA_4")) for number in range(8)]
    with empty_catalog(tmp_path / "empty.db") as catalog:
        result = catalog.census(8, seed="t", rule="PCA_4", workers=1)
        found = sum(entry.particles * entry.occurrences[0].count for entry in catalog.query())
    assert not result.growing + result.unsettled
    assert found == sum(state.bit_count() for soup in soups for state in soup.values())
