"""The pages of an entry that has too many cells to list, on a server and on a site."""

import pytest
from catalogs import empty_catalog
from conftest import serving_app
from fastapi.testclient import TestClient

from quadrat import export_site, load
from quadrat.web.app import create_app

SHOWN = "[...document.querySelectorAll('main img')].filter((image) => image.naturalWidth > 50).length === 1"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A catalog whose one entry is 4^20 blocks."""
    field = load("2o$2o!")
    for step in range(20):
        field |= field.shifted(16 << step, 0)
        field |= field.shifted(0, 16 << step)
    with empty_catalog(tmp_path_factory.mktemp("large") / "a.db") as catalog:
        catalog.add(field.described(name="Field"))
        yield catalog


@pytest.mark.slow
def test_it_is_downloaded_as_macrocell(large):
    with TestClient(create_app(large), base_url="http://127.0.0.1") as client:
        assert "format=macrocell" in client.get("/objects/1").text
        assert load(client.get("/api/objects/1/text?format=macrocell").text) == large.load(1)
        assert "'Field') is too large to list" in client.get("/api/objects/1/text").json()["detail"]


@pytest.mark.slow
def test_a_server_shows_its_picture_and_its_viewer(large, tab):
    with serving_app(create_app(large)) as address:
        tab.goto(f"{address}/objects")
        tab.until(SHOWN)
        tab.goto(f"{address}/objects/1")
        tab.until(f"document.getElementById('viewer').innerText.includes('{4**21:,}')")
    assert tab.complaints == []


@pytest.mark.slow
def test_a_site_has_its_picture_and_its_cells(large, tab, tmp_path):
    export_site(large, tmp_path, workers=1)
    assert load(tmp_path / "objects/quadrat-1.mc") == large.load(1)
    for page in ("index.html", "objects/1.html"):
        tab.goto((tmp_path / page).as_uri())
        tab.until(SHOWN)
    assert tab.complaints == [] and export_site(large, tmp_path, kind="gun", workers=1).objects == 0
    assert not (tmp_path / "objects/quadrat-1.mc").exists()
