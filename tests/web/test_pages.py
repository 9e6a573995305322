import gzip
import html
import http.client
import re
import select
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlencode

import httpx
import pytest
from browsers import eventually
from conftest import serving, serving_app, web_workers
from fastapi.testclient import TestClient
from oracles import answer, started
from samples import ENDLESS, NASTY, SEVERAL

import quadrat
from quadrat import load
from quadrat.web import limits, paste_queue, wording
from quadrat.web.app import create_app

OLD_CATALOG = Path(__file__).parents[1] / "data/catalogs/0007.db.gz"


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def cards(page):
    return re.findall(r'(?s)<a class="card".*?</a>', page.text)


def test_the_api_gives_the_querys_list(client, stocked):
    found = client.get(
        "/api/objects", params={"kind": "oscillator", "period": "3..4", "sort": "-heat", "rule": "Life"}
    ).json()
    flags = "--kind", "oscillator", "--period", "3..4", "--sort", "-heat", "--rule", "Life", "--catalog", stocked.path
    assert found == answer("catalog", "query", *flags) != []
    assert client.get(f"/api/objects/{found[0]['id']}").json() == found[0]
    for format in ("rle", "apgcode", "cellarray"):
        text = client.get(f"/api/objects/{found[0]['id']}/text", params={"format": format}).text
        assert quadrat.identify(load(text)).apgcode == found[0]["apgcode"]
    described = client.get("/api/openapi.json").json()["paths"]["/api/objects"]["get"]["parameters"]
    assert {"kind", "cost", "limit"} <= {parameter["name"] for parameter in described}
    stamps = client.get("/api/objects/1/colourings").json()["colourings"]
    (recipe,) = client.get("/api/objects/1/recipes", params={"colouring": stamps[-1]["colouring"]}).json()
    assert len(stamps) == 7 and recipe["cost"] == stamps[-1]["cost"]


@pytest.mark.slow
def test_every_kind_of_page_keeps_text_as_text(client, stocked):
    entries = {(entry.rule, entry.kind, entry.rle is None): entry for entry in stocked.query(sort="-id")}
    urls = ["/", "/objects", "/objects?page=2", "/identify", "/view", "/runs", "/api", "/api/runs", "/api/stats"]
    urls += ["/records", "/records?rule=ETPCA-0347", "/compare", "/objects?group_by=discoverer", "/objects/1?page=1"]
    urls += [f"/objects/{entry.id}" for entry in (*entries.values(), *stocked.query(name="onerror"))]
    pages = [*map(client.get, urls), client.get("/run", params={"name": NASTY})]
    pages += [client.get("/objects", params={"name": NASTY}), client.get("/view", params={"run": NASTY})]
    pages += [
        client.get("/soup", params={"rule": "QuadLife", "seed": NASTY}),
        client.get("/view", params={"pattern": NASTY}),
    ]
    assert [(page.url, words(page.text)) for page in pages if page.status_code != 200] == []
    pages += [
        client.get("/objects", params={NASTY: NASTY}),
        client.post("/identify", data={"text": NASTY, "rule": NASTY}),
    ]
    assert not any("<img src=x" in page.text for page in pages if "html" in page.headers["content-type"])


@pytest.mark.slow
def test_browsing_changes_no_catalog_however_old(tmp_path):
    old = tmp_path / "old.db"
    old.write_bytes(before := gzip.decompress(OLD_CATALOG.read_bytes()))
    with serving("browse", "--catalog", old) as (_, address):
        for page in ("/", "/objects?contains=block", "/identify?text=glider"):
            assert httpx.get(address + page, trust_env=False, timeout=120).status_code == 200
    assert old.read_bytes() == before and [path.name for path in tmp_path.iterdir()] == ["old.db"]


def test_the_api_says_where_its_list_stops(client, stocked):
    ids, url = [], "/api/objects?rule=Life"
    while url:
        response = client.get(url)
        ids += [entry["id"] for entry in response.json()]
        assert len(response.json()) <= 100 < int(response.headers["x-total-count"]) == stocked.count(rule="Life")
        url = response.links.get("next", {}).get("url")
    assert ids == [entry.id for entry in stocked.query(rule="Life")]


@pytest.mark.slow
def test_a_downloaded_apgcode_keeps_its_rule(client, stocked):
    for entry in {entry.rule: entry for entry in stocked.query(kind="oscillator")}.values():
        found = quadrat.identify(load(client.get(f"/api/objects/{entry.id}/text?format=apgcode").text))
        assert (found.rule, found.apgcode) == (entry.rule, entry.apgcode)


def test_a_card_draws_the_phase_that_it_counts(client):
    shown = cards(client.get("/objects?rule=Life&period=2..&sort=-period"))
    assert len(shown) > 20
    for card in shown:
        counted = re.search(r"([\d,]+) cells? (?:([\d,]+) in this phase)?", words(card))
        assert len(re.findall(r"M[\d.]+ ", card)) == int((counted[2] or counted[1]).replace(",", ""))
    pulsar = words(cards(client.get("/objects?rule=Life&name=pulsar"))[0])
    assert pulsar == "Pulsar period 3 48 cells Life"


@pytest.mark.parametrize(
    ("sort", "fact"),
    [
        ("", r"seen [\d,]+ times"),
        ("cost", r"\d gliders?"),
        ("-id", r"entry \d+"),
        ("-heat", r"heat \d"),
        ("year", "found in 19"),
    ],
)
def test_a_card_has_the_fact_that_it_was_sorted_by(client, sort, fact):
    assert re.search(fact, words(cards(client.get("/objects", params={"sort": sort}))[0]))


@pytest.mark.slow
def test_the_gallery_counts_objects_and_not_tallies(client, stocked):
    total = sum(not (entry.apgcode or "").startswith("zz_") for entry in stocked.query())
    assert total < stocked.count() and "Soups that" not in client.get("/objects?kind=growing,unknown").text
    for url in ("/", "/objects"):
        page = client.get(url)
        assert f"{total:,} objects" in words(page.text)
    assert f"Page 1 of {-(-total // 48)}" in words(page.text)
    assert "Did you mean" in client.get("/objects?name=pentadecathalon").text


def test_the_gallery_reads_rules_and_parts(client):
    assert "Glider" in words(client.get("/objects?works_in=HighLife&kind=spaceship&rule=Life").text)
    found = words(client.get("/objects?contains=block&rule=Life&name=bi-block").text)
    assert "Bi-block" in found and "No entry" not in found


@pytest.mark.slow
def test_rules_go_by_one_name(client, stocked):
    for url in ("/", "/objects", "/runs"):
        text = words(client.get(url).text)
        assert "Life" in text and "B3/S23" not in text and "B36/S23" not in text
    assert "Spaceship in Life" in words(client.get(f"/objects/{stocked.find(load('glider')).id}").text)


@pytest.mark.slow
def test_the_rule_box_yields_to_the_patterns_own(client):
    def lead(text):
        return words(client.post("/identify", data={"text": text, "rule": "HighLife"}).text)

    assert "still life in Life" in lead("x = 2, y = 2, rule = B3/S23\n2o$2o!")
    assert "still life in HighLife" in lead("2o$2o!")
    found = client.post("/api/identify?rule=HighLife&number=2", content=SEVERAL).json()
    assert (found["rule"], found["apgcode"], found["patterns"]) == ("B36/S23", "xs4_33", 2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pulsar", "Kok's galaxy"])
def test_a_name_is_identified_in_the_rule_of_the_box(client, name):
    page = words(client.post("/identify", data={"text": name, "rule": "HighLife"}).text)
    assert " in HighLife." in page and " in Life." not in page


@pytest.mark.slow
def test_a_coloured_object_links_to_its_own_entry_whatever_its_colours(client, stocked):
    page = client.post("/identify", data={"text": ".A$2.A$3B!", "rule": "QuadLife"}).text
    page += client.get("/soup?rule=QuadLife&seed=k_test0").text
    linked = [stocked.get(int(number)) for number in re.findall(r'<li><a title="[^"]*" href="/objects/(\d+)', page)]
    assert linked[0].name == "Glider" and len(linked) > 4 and {entry.rule for entry in linked} == {"QuadLife"}


@pytest.mark.slow
def test_what_is_not_proved_says_so(client, stocked):
    assert "growth linear, with period 30; " in words(client.post("/identify", data={"text": "gosper-gun"}).text)
    # An entry that is known only by its code has no cells to prove anything of.
    coded = next(entry for entry in stocked.query(kind="growing") if not entry.rle)
    assert "growth not proved" in words(client.get(f"/objects/{coded.id}").text)
    assert "cost at most 3 gliders" in words(client.get(f"/objects/{stocked.named('tub').id}").text)
    assert "of period 2 and a least population of 6 cells" in wording.place_in_class(stocked.named("toad"), 3)


@pytest.mark.slow
def test_any_catalog_name_is_a_pattern(client):
    assert client.post("/api/identify", content="Kok's galaxy").json()["period"] == 8
    assert "did you mean" in client.post("/api/identify", content="kok's galaxi").json()["detail"]


@pytest.mark.slow
def test_a_refused_paste_keeps_its_text_and_gets_no_advice_on_flags(client):
    for text, status in (("o" * (limits.PASTE_BYTES + 1), 413), ("x = 1, y = 1, rule = Nowhere\no!\n" + SEVERAL, 400)):
        page = client.post("/identify", data={"text": text})
        assert page.status_code == status and f"{text}</textarea>" in page.text
        assert not re.search(r"--[a-z]|quadrat identify|folder|\bfile", words(page.text))
    assert "Try pattern 2 of 3" in page.text


@pytest.mark.slow
def test_a_soups_page_says_so_and_its_links_lead_somewhere(client):
    page = client.get("/soup?rule=QuadLife&seed=k_test0").text
    links = re.findall(r'<li><a title="[^"]*" href="([^"]*)"', page)
    assert "Soup k_test0 A soup is" in words(page) and len(links) > 3
    for link in links[-3:]:
        assert "data-viewer" in client.get(html.unescape(link)).text


@pytest.mark.slow
def test_a_runs_plot_has_what_lies_between_checkpoints(client):
    assert "<polyline" not in client.get("/run", params={"name": NASTY}).text
    plot = client.get("/run/plot", params={"name": NASTY}).text
    # LifeWiki gives this peak for Acorn.
    assert "peaks at 1,057, in generation 4,408" in words(plot)
    assert len(re.search(r'points="([^"]*)"', plot)[1].split()) == 5207


@pytest.mark.parametrize(
    ("url", "status", "message"),
    [
        ("/api/objects?period=soon", 400, "a range like"),
        ("/api/objects?limit=-1", 400, "limit"),
        ("/api/objects?colour=2", 400, "did you mean colours"),
        ("/api/objects?rule=/etc/passwd", 400, "rule"),
        ("/api/objects?works_in=/etc/passwd", 400, "rule"),
        ("/api/objects?Rule=/etc/passwd", 400, "not found"),
        ("/objects?limit=3", 400, "no field"),
        ("/view?entry=0", 404, "no entry"),
        ("/api/objects?sort=", 400, "no field"),
        ("/objects?kind=cat", 400, "there is no kind"),
        ("/objects?page=0", 400, "page"),
        (f"/objects?page={10**30}&id={10**30}", 200, "No entry"),
        (f"/objects/{10**30}", 404, "no entry"),
        ("/objects/x", 400, "must be a whole number"),
        ("/objects/1?colouring=0009", 400, "hexadecimal"),
        ("/api/objects/1/text?format=png", 400, "format"),
        ("/run?name=none", 404, "no run"),
        ("/checkpoint.png?run=none&generation=1", 404, "no run"),
        ("/soup?rule=Life&seed=a&symmetry=Z", 400, "no symmetry"),
        ("/objects?page=two", 400, "the page must be a whole number"),
        ("/run", 400, "the address needs a name"),
        ("/objects?rule=Nowhere", 400, "neither built in nor in this catalog"),
        ("/objects?group_by=apgcode", 400, "groups by period"),
        ("/records?rule=/etc/passwd", 400, "rule"),
        ("/compare?first=starter&second=nobody", 400, "no source of counts"),
        ("/nowhere", 404, "no such page"),
    ],
)
def test_bad_parameters(client, url, status, message):
    response = client.get(url)
    assert (response.status_code, message in response.text) == (status, True), response.text


@pytest.mark.slow
def test_a_paste_is_never_a_path_and_has_limits(client, tmp_path):
    (tmp_path / "secret.rle").write_text("3o!")
    refused = client.post("/api/identify", content=str(tmp_path / "secret.rle"))
    assert refused.status_code == 400 and "no pattern format" in refused.json()["detail"]
    assert client.get("/api/objects", params={"contains": str(tmp_path / "secret.rle")}).status_code == 400
    assert client.post("/api/identify", content="o" * (limits.PASTE_BYTES + 1)).status_code == 413
    assert client.post("/api/identify", content="3o!", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.get("/", headers={"Host": "elsewhere.example"}).status_code == 400
    found = client.post("/api/identify?rule=QuadLife", content="AB$AB!").json()
    assert (found["name"], found["known"], found["colours"]) == ("Block", True, 2)


@pytest.mark.slow
def test_a_paste_has_a_time_limit(stocked):
    app = create_app(stocked)
    app.state.pastes = paste_queue.PasteQueue(app.state.supervisor, seconds=0.01)
    page = TestClient(app, base_url="http://127.0.0.1").post("/identify", data={"text": ENDLESS})
    assert page.status_code == 400 and "not done in 0.01 seconds" in page.text


def test_pastes_share_a_worker_wait_their_turn_and_end_with_their_page(stocked, monkeypatch):
    def paste(number):
        body = urlencode({"text": f"#C {number}\n{ENDLESS}"})
        connection = http.client.HTTPConnection(address.removeprefix("http://"))
        connection.request("POST", "/identify", body)
        return connection

    monkeypatch.setattr(paste_queue, "WAITING_SECONDS", 0.05)
    with serving_app(create_app(stocked)) as address:
        clicks = [paste(number) for number in (0, 0, 0, 1)]
        eventually(lambda: len(web_workers()) == 2)
        # Stopped workers keep their turns, and cost the test no time.
        for worker in web_workers():
            worker.suspend()
        assert httpx.get(f"{address}/runs", trust_env=False, timeout=None).status_code == 200
        with closing(paste(2)) as third:
            busy = third.getresponse()
            assert busy.status == 429 and f"{ENDLESS}</textarea>" in busy.read().decode()
        # None of the first four was told to wait, so three of them shared one worker.
        assert select.select([each.sock for each in clicks], [], [], 0)[0] == []
        for each in clicks:
            each.close()
        eventually(lambda: not web_workers())


@pytest.mark.slow
def test_a_port_that_is_taken(address):
    with started("browse", "--no-open", "--port", address.rpartition(":")[2]) as second:
        assert "can't listen" in second.communicate()[1] and second.returncode == 1
    assert httpx.get(address, trust_env=False, timeout=60).status_code == 200


@pytest.mark.slow
def test_an_object_of_a_complete_class_says_how_many_there_are():
    """OEIS A019473 has 121 strict still lifes of 12 cells."""
    with quadrat.open_catalog() as catalog, TestClient(create_app(catalog), base_url="http://127.0.0.1") as client:
        assert "It is one of the 121 of 12 cells." in client.get(f"/objects/{catalog.find(load('xs12_raar')).id}").text
        assert "one of the" not in client.get(f"/objects/{catalog.named('glider').id}").text


@pytest.mark.slow
def test_colourings_are_paged_and_filtered(client, stocked):
    def stamps(page):
        return re.findall(r'href="[^"]*colouring=(\w+)[^"]*#recipes"', page)

    pond = stocked.named("pond").id
    assert f'data-replace-from="/objects/{pond}/colourings' in client.get(f"/objects/{pond}").text
    listed = client.get(f"/api/objects/{pond}/colourings?colours=4&limit=1000").json()
    page = client.get(f"/objects/{pond}/colourings?colours=4&page=5").text
    codes = [row["colouring"] for row in listed["colourings"]]
    assert stamps(page) == codes[240:] and "Page 5 of 5" in words(page)
    assert listed["total"] == 247 and all(len(set(bytes.fromhex(code))) == 4 for code in codes)


def test_a_recipe_downloads_as_one_sheet(client, stocked):
    entry = stocked.named("pulsar")
    (sheet, *_) = re.findall(
        r'href="data:[^,]*,([^"]*)" download="recipe.rle"', client.get(f"/objects/{entry.id}").text
    )
    assert unquote(sheet) == stocked.recipe(stocked.load(entry)).sheet
    assert unquote(sheet) == client.get(f"/api/objects/{entry.id}/recipes").json()[0]["sheet"]


def test_the_gallery_explains_a_name_that_other_filters_exclude(client):
    page = words(client.get("/objects?name=pulsar&kind=gun").text)
    assert "Without the other filters" in page and "Did you mean" not in page
    assert words(cards(client.get("/objects?name=glider"))[0]).endswith(" Life")


@pytest.mark.slow
def test_colours_that_do_not_last_are_told_what_they_become(client):
    page = words(client.post("/identify", data={"text": ".A$2.A$3B!", "rule": "QuadLife"}).text)
    assert "after 3 generations it is Glider in 1 colour" in page and "not in the catalog" not in page


@pytest.mark.slow
def test_newcomers_are_told_what_an_etpca_is_and_shown_the_api(client):
    assert words(client.get("/").text).count("elementary triangular partitioned cellular automaton") == 1
    page = client.get("/api").text
    examples = [html.unescape(link) for link in re.findall(r'Try <a href="([^"]*)"', page)]
    assert len(examples) > 6 and '"name": "Glider"' in words(page)
    assert [link for link in examples if client.get(link).status_code != 200] == []


def test_records_show_their_gaps(client, stocked):
    """LifeWiki's smallest oscillators of periods 2 and 3 are the blinker and the caterer."""
    page = words(client.get("/records").text)
    assert "period 2 Blinker" in page and "period 3 Caterer" in page and "period 7 none in this catalog" in page
    assert "c/4 diagonal Glider" in page
    found = client.get("/api/records").json()
    assert found["oscillators"][1]["first"]["name"] == "Caterer" and [7, 7] in found["gaps"]
    count, link = re.search(r'(?s)Caterer.*?<a href="([^"]*)">(\d+) objects', client.get("/records").text).groups()[
        ::-1
    ]
    assert len(cards(client.get(html.unescape(link)))) == int(count)


def test_groups_lead_to_their_members(client, stocked):
    groups = client.get("/api/objects?group_by=discoverer").json()
    assert groups == answer("catalog", "query", "--group-by", "discoverer", "--catalog", stocked.path)
    page = client.get("/objects?group_by=discoverer&rule=Life").text
    link, count = re.search(r'(?s)<h3>Bill Gosper</h3>.*?<a href="([^"]*)">(\d+) objects', page).groups()
    members = cards(client.get(html.unescape(link)))
    assert len(members) == int(count) and any("Gosper glider gun" in card for card in members)


def test_the_gallery_shows_what_is_new_and_what_has_no_recipe(client, stocked):
    (new,) = cards(client.get("/objects?added=2020-01-01.."))
    assert "onerror" in new
    assert cards(client.get("/objects?cost=none&name=pulsar&rule=Life&period=3&population=48")) == []
    assert cards(client.get("/objects?cost=none&name=gosper"))


def test_two_censuses_are_compared(client):
    rows = client.get("/api/compare?first=Catagolue&second=starter&limit=0").json()
    (glider,) = (row for row in rows if row["name"] == "Glider")
    # It is 1% of the objects in the test's file, and about 10% of Life's.
    assert glider["counts"][0] == 20 and 0.05 < glider["ratio"] < 0.15 and glider["deviation"] < -5
    page = words(client.get("/compare?first=Catagolue&second=starter").text)
    assert f"Glider 20 {glider['counts'][1]:,} {glider['ratio']:.4g} \xb1 {glider['error']:.2g}" in page


def test_an_active_pattern_has_a_recipe(client, stocked):
    """LifeWiki gives a synthesis of the R-pentomino from three gliders."""
    page = client.get(f"/objects/{stocked.named('r-pentomino').id}").text
    assert "Cheapest known, 3 gliders" in words(page)
