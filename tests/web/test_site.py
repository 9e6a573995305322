"""The static site: its files, and its pages as they work from file://."""

import json
import re
from functools import partial

import naive
import pytest
from browsers import GENERATION, Chromium, Firefox, do, fits, go_to, lit, plays_recipe, reads
from catalogs import empty_catalog
from families import FAMILIES, pattern, rule
from oracles import decode_rle, normalised
from samples import NASTY

import quadrat
from quadrat import QuadratError, load
from quadrat.web import scripts
from quadrat.web.site import data
from quadrat.web.site.export import export_site

NAMES = ["pulsar", "onerror", "gosper", "aircraft carrier", "glider"]


@pytest.fixture(scope="module")
def site(stocked, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    ids = [entry.id for name in NAMES for entry in stocked.query(name=name, rule=["Life", "ETPCA-0347"])]
    ids += [entry.id for entry in stocked.query(rule="ETPCA-0167", limit=50)]
    export_site(stocked, folder, id=ids, workers=1)
    return folder


def stamps(folder):
    return {str(path.relative_to(folder)): path.stat().st_ino for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_every_link_stays_inside_and_leads_somewhere(site):
    for page in site.rglob("*.html"):
        text = page.read_text()
        assert "<img src=x" not in text
        for link in re.findall(r'(?:href|src|action)="([^"#?]+)', text):
            assert link.startswith("data:text/plain") or (page.parent / link).resolve().is_relative_to(site), link
            assert link.startswith("data:text/plain") or (page.parent / link).is_file(), link


def test_exporting_again_changes_only_what_it_must(tmp_path):
    folder = tmp_path / "site"
    (folder / "objects").mkdir(parents=True)
    (folder / "objects" / "mine.html").write_text("mine")
    with empty_catalog(tmp_path / "two.db") as catalog:
        block, boat = (catalog.add(load(name)) for name in ("block", "boat"))
        assert export_site(catalog, folder).objects == 2
        before = stamps(folder)
        assert export_site(catalog, folder).written == 0 and stamps(folder) == before
        catalog.edit(boat, note="It floats.")
        export_site(catalog, folder)
        assert [name for name, file in stamps(folder).items() if file != before[name]] == [f"objects/{boat.id}.html"]

        # The list of our files is no way to have others removed.
        (tmp_path / "outside.html").write_text("mine")
        with (folder / ".quadrat-site").open("a") as manifest:
            manifest.write("../outside.html\n")
        assert export_site(catalog, folder, name="block").removed == 1
    assert sorted(path.name for path in (folder / "objects").iterdir()) == [f"{block.id}.html", "mine.html"]
    assert (tmp_path / "outside.html").exists()


@pytest.mark.parametrize("name", ["index.html", "static/style.css", "objects/1.html", "data"])
def test_another_file_in_the_way_is_left_alone(stocked, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    for _ in range(2):
        with pytest.raises(QuadratError, match=r"left alone|needs a folder"):
            export_site(stocked, tmp_path, id=1, workers=1)
    assert (tmp_path / name).read_text() == "mine"


@pytest.fixture(params=["chromium-390", "firefox-1280"])
def visitor(request):
    name, width = request.param.split("-")
    opened = {"chromium": Chromium, "firefox": Firefox}[name](request.getfixturevalue(f"{name}_browser"), int(width))
    yield opened
    complaints, requests = opened.complaints, opened.requests
    opened.close()
    assert complaints == [] and [url for url in requests if not url.startswith(("file:", "data:"))] == []


def found(visitor):
    visitor.until("document.querySelector('#cards').ariaBusy === 'false'")
    return visitor.js("[...document.querySelectorAll('.card b')].map(name => name.textContent)")


@pytest.mark.slow
def test_a_visitor_finds_the_pulsar_sees_it_move_and_plays_a_recipe_in_two_colours(visitor, site):
    visitor.goto((site / "index.html").as_uri())
    assert len(found(visitor)) == 48
    fits(visitor)
    visitor.fill(".query [name=name]", "PULSAR")
    visitor.follow(".query button")
    assert found(visitor)[0] == "Pulsar"
    visitor.follow(".card")
    # The pulsar's phases have 48, 56 and 72 cells, and it is 13 or 15 cells across.
    reads(visitor, 0)
    populations, widths = set(), set()
    for generation in (1, 2, 3):
        do(visitor, "step")
        reads(visitor, generation)
        populations.add(visitor.text("[data-is=population]"))
        widths.add(lit(visitor)[2])
    assert populations == {"48", "56", "72"} and len(widths) > 1
    do(visitor, "play")
    visitor.until(f"document.querySelector('{GENERATION}').title > 4")

    visitor.fill("header input", "aircraft")
    visitor.js("window.left = true")
    visitor.press("Enter")
    visitor.until("!window.left")
    assert found(visitor) == ["Aircraft carrier"]
    visitor.follow(".card")
    visitor.shows(".stamps .card", "2 colours")
    visitor.follow(".stamps .card")
    fits(visitor)
    assert plays_recipe(visitor) == 6
    colours = visitor.js("""(canvas => {
        const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height), areas = new Map();
        for (const colour of new Uint32Array(data.buffer)) areas.set(colour, (areas.get(colour) ?? 0) + 1);
        return [...areas].filter(([colour, area]) => area > 50 && (colour & 0x808080)).length;
    })(document.querySelector("#recipe canvas"))""")
    assert colours == 2


@pytest.mark.slow
@pytest.mark.parametrize("visitor", ["chromium-1280"], indirect=True)
def test_the_sites_filters_mean_what_the_catalogs_do(visitor, site, stocked):
    ids = [int(page.stem) for page in (site / "objects").iterdir() if page.stem.isdigit()]
    queries = [{"name": "glider"}, {"name": "xq4"}, {"speed": "2c/8"}, {"speed": "orth"}, {"discoverer": "gosper"}]
    queries += [{"period": "3..", "rule": "B3/S23"}, {"cost": "..3"}, {"cost": "none", "kind": "gun"}]
    for query in queries:
        visitor.goto(f"{(site / 'index.html').as_uri()}?{'&'.join(map('='.join, query.items()))}")
        found(visitor)
        shown = visitor.js("[...document.querySelectorAll('.card')].map(card => +card.href.match(/(\\d+).html/)[1])")
        assert sorted(shown) == sorted(entry.id for entry in stocked.query(id=ids, **query)), query
    visitor.goto(f"{(site / 'index.html').as_uri()}?sort=-population&page=2")
    assert len(found(visitor)) == len(ids) - 48
    visitor.goto(f"{(site / 'index.html').as_uri()}?name=onerror")
    assert found(visitor) == [NASTY]

    visitor.goto((site / f"objects/{stocked.named('Gosper glider gun').id}.html").as_uri())
    reads(visitor, 0)
    population = int(visitor.text("[data-is=population]"))
    go_to(visitor, "3e2")
    reads(visitor, 300, population + 50)
    go_to(visitor, "10^30")
    visitor.shows(".qv-error", "Quadrat itself goes further")
    visitor.goto((site / f"objects/{stocked.named('aircraft carrier').id}.html").as_uri())
    with visitor.page.expect_download() as download:
        visitor.click("[aria-label='Download RLE']")
    cells = normalised(decode_rle(download.value.path().read_text()))
    assert len(cells) == 6 and quadrat.identify(quadrat.Pattern.from_cells(cells)).apgcode == "xs6_39c"


def sums(letter, reach, birth, survival, **others):
    weights = naive.range_weights(letter, reach)
    return lambda cells, count: naive.run_sums(cells, count, weights, birth, survival, **others)


BILLIARDS = [0, 8, 4, 3, 2, 5, 9, 7, 1, 6, 10, 11, 12, 13, 14, 15]
NAIVE = {
    **{name: partial(naive.run, FAMILIES[name]) for name in ("B2/S34H", "W30", "345/2/4", "ETPCA-0347", "QuadLife")},
    "B013/S12": lambda cells, count: naive.run_b0(naive.generations_rule({0, 1, 3}, {1, 2}), cells, 0, count),
    "R2,C3,S2-4,B3,5,NN": sums("N", 2, {3, 5}, {2, 3, 4}, states=3),
    "R2,C2,S8-14,B9-12,NL": sums("L", 2, set(range(9, 13)), set(range(8, 15)), flips=True),
    f"M{','.join(map(str, BILLIARDS))}": lambda cells, n: dict.fromkeys(naive.run_blocks(BILLIARDS, set(cells), n), 1),
}


@pytest.mark.slow
def test_the_pages_simulator_agrees_with_the_naive_one(tab):
    simulator = (scripts.STATIC / "site/simulator.js").read_text().replace("export ", "")
    for name, run in NAIVE.items():
        cells = naive.soup(5, rule(name).states, 7, 7)
        later = tab.page.evaluate(
            f"""([text, phases]) => {{ {simulator}
                let state = readRle(text);
                for (let step = 0; step < 3; step++) state = nextGeneration(state, JSON.parse(phases));
                return [...state.cells].map(([place, value]) => [...cellOf(place), value]);
            }}""",
            [quadrat.dumps(pattern(name, cells)), json.dumps(data.rule_data(rule(name))["phases"])],
        )
        assert {(x, y): state for x, y, state in later} == run(cells, 3) != {}, name
