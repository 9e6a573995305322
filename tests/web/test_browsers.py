"""The viewer and the pages, as a person works them."""

import json
import os
import re
import socket
import subprocess
import sys
import time

import browsers
import pytest
from browsers import GENERATION, SCALE, do, fits, go_to, in_first_screen, lit, plays_recipe, reads
from oracles import decode_rle, normalised, picture
from samples import NASTY, POST, SEVERAL

from quadrat import load

pytestmark = pytest.mark.slow


def test_watching(browser, address):
    browser.goto(f"{address}/view")
    reads(browser, 0, 36)
    fits(browser)
    left, top, right, bottom = lit(browser)
    assert right - left > 0.75 * browser.js("innerWidth") - 50 and abs(left + right) < 4 and abs(top + bottom) < 4

    x, y = browser.middle("canvas")
    browser.drag((x, y), (x + 5, y + 20), (x + 10, y + 40))
    assert lit(browser) == pytest.approx([left + 10, top + 40, right + 10, bottom + 40], abs=2)
    if browser.is_phone:
        browser.touch([(x - 80, y), (x - 60, y), (x - 40, y)], [(x + 80, y), (x + 60, y), (x + 40, y)])
    else:
        before = browser.text(SCALE)
        browser.wheel((x, y), 200)
        browser.until(f"document.querySelector('{SCALE}').value !== '{before}'")
    halved = lit(browser)
    assert halved[2] - halved[0] == pytest.approx((right - left) / 2, rel=0.05)

    do(browser, "step")
    reads(browser, 1, 39)
    browser.js("document.querySelector('canvas').focus()")
    for key in ("ArrowUp", "ArrowUp", "ArrowRight", "ArrowRight", "ArrowLeft"):
        browser.press(key)
    reads(browser, 5)
    browser.press(" ")
    browser.until(f"document.querySelector('{GENERATION}').title > 20")
    do(browser, "play")

    # The gun makes a glider of 5 cells in each 30 generations.
    go_to(browser, "3e30")
    reads(browser, 3 * 10**30, 36 + 5 * 10**29)
    do(browser, "fit")
    left, top, right, bottom = lit(browser)
    assert (
        right - left > 250 and abs((right - left) - (bottom - top)) < 4 and re.match(r"2\^9\d:1", browser.text(SCALE))
    )
    go_to(browser, "-1")
    browser.shows(".qv-error", "can't be run backwards")
    do(browser, "start")
    reads(browser, 0, 36)
    do(browser, "follow")
    reads(browser, 0, 36)
    assert browser.text(SCALE).startswith("1:")


def test_editing(browser, address):
    browser.goto(f"{address}/view?pattern=!")
    reads(browser, 0, 0)
    x, y = browser.middle("canvas")

    def cell(column, row):
        return x + 16 * column, y + 16 * row

    for action in ("follow", "out", "draw"):
        do(browser, action)
    browser.drag(cell(-1, 1), cell(2, 1))
    reads(browser, 0, 4)
    for place, population in ((cell(2, 1), 3), (cell(1, 0), 4), (cell(0, -1), 5)):
        browser.drag(place)
        reads(browser, 0, population)
    do(browser, "identify")
    browser.shows(".qv-message", "Glider. Spaceship, c/4 diagonal, xq4_153. See it in the catalog")

    do(browser, "select")
    browser.drag(cell(-2, -2), cell(0, 0), cell(2, 2))
    before = lit(browser)
    browser.drag(cell(0, 0), cell(-1, -2), cell(-6, -8))
    assert lit(browser) == pytest.approx([before[0] - 96, before[1] - 128, before[2] - 96, before[3] - 128], abs=3)
    do(browser, "turn")
    do(browser, "paste")
    browser.fill("dialog textarea", "long boat")
    do(browser, "place")
    reads(browser, 0, 12)
    browser.press("Shift", "ArrowRight")
    do(browser, "identify")
    browser.shows(".qv-message", "Long boat")

    # Turned clockwise, the glider goes south-west.
    go_to(browser, "8")
    reads(browser, 8, 12)
    after = lit(browser)
    assert after[:2] == pytest.approx([before[0] - 96 - 32, before[1] - 128 + 32], abs=3)
    browser.goto(browser.js("location.href"))
    reads(browser, 8, 12)
    assert lit(browser) == after
    browser.js("document.querySelector('canvas').focus()")
    for _ in range(2):
        browser.press("Control", "z")
    reads(browser, 0, 5)
    browser.press("Delete")
    reads(browser, 0, 0)

    browser.fill("[data-is=rule]", "ETPCA-0347")
    browser.press("Enter")
    reads(browser)
    do(browser, "draw")
    for _ in range(2):
        do(browser, "in")
    # These are two particles of one cell.
    for place, population in (((x + 8, y - 4), 1), ((x - 8, y + 4), 1), ((x + 8, y - 4), 1), ((x - 8, y + 4), 0)):
        browser.drag(place)
        reads(browser, 0, population)


def test_the_pages(browser, address):
    browser.goto(address)
    browser.shows("main", "Game of Life")
    fits(browser)
    browser.follow("nav [href='/objects']")
    fits(browser)
    browser.follow("[rel=last]")
    assert re.search(r"Page (\d+) of \1\b", browser.text(".paging"))
    browser.fill("[name=speed]", "c/4")
    browser.js("document.querySelector('[name=rule]').value = 'B3/S23'")
    browser.follow(".filters button")
    assert browser.text("#count") == "1 object"
    browser.js("history.back()")
    browser.until("!location.search.includes('speed') && document.querySelector('[name=speed]').value === ''")

    browser.goto(f"{address}/objects?rule=Life&name=beehive")
    browser.follow(".card")
    browser.click(".choices [href*='colours=3']")
    browser.until("document.querySelector('.stamps small').textContent === '3 colours'")
    browser.follow(".stamps .card:nth-child(2)")
    browser.shows("#recipes h2", "How to build this colouring")
    fits(browser)
    assert plays_recipe(browser) == 6

    browser.goto(f"{address}/identify")
    browser.fill("textarea", POST + "\n" + SEVERAL)
    browser.follow(".paste .primary")
    assert browser.text("h1") == "Acorn"
    reads(browser, 0, 7)
    go_to(browser, "5206")
    reads(browser, 5206, 633)
    fits(browser)
    browser.follow(".among [value='3']")
    assert browser.text("h1") == "Block"

    browser.goto(f"{address}/runs")
    browser.follow("td a")
    assert browser.text("h1") == NASTY
    browser.shows("main", "peaks at 1,057")
    reads(browser, 5206, 633)
    browser.click("[data-generation='0']")
    reads(browser, 0, 7)
    fits(browser)


@pytest.mark.parametrize("browser", ["chromium-1280"], indirect=True)
def test_patterns_go_in_and_out(browser, address, stocked):
    page, clipboard = browser.page, "navigator.clipboard.readText()"
    page.goto(f"{address}/objects/{stocked.find(load('glider')).id}?colouring=0000000001")
    for label, expected in (("Copy apgcode", "xq4_153\n"), ("Copy this colouring", "rule = QuadLife")):
        page.get_by_text(label).click()
        browser.until(f"{clipboard}.then(text => text.includes({json.dumps(expected)}))")

    page.goto(f"{address}/view?pattern=!")
    reads(browser, 0, 0)
    browser.js("navigator.clipboard.writeText('3o$o!')")
    page.locator("canvas").press("Control+v")
    reads(browser, 0, 4)
    for key in ("m", "Control+c"):
        page.keyboard.press(key)
    browser.shows(".qv-message", "Copied")
    assert normalised(decode_rle(browser.js(clipboard))) == picture("OOO/..O")
    with page.expect_download() as download:
        do(browser, "download")
    assert normalised(decode_rle(download.value.path().read_text())) == picture("OOO/..O")

    # The keyboard draws too.
    page.locator("canvas").focus()
    for key in ("Escape", "d", "Shift+ArrowDown", "Shift+ArrowDown", "Enter"):
        page.keyboard.press(key)
        reads(browser)
    reads(browser, 0, 5)


def test_the_widget_in_jupyter(chromium_browser, tmp_path):
    pytest.importorskip("jupyterlab")
    sources = ["import quadrat\nshown = quadrat.view(quadrat.load('r-pentomino'))\nshown", "print(repr(shown.pattern))"]
    cells = [
        {"cell_type": "code", "id": f"c{n}", "source": source, "metadata": {}, "outputs": [], "execution_count": None}
        for n, source in enumerate(sources)
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
    (tmp_path / "a.ipynb").write_text(
        json.dumps({"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5})
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = os.urandom(16).hex()
    words = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    # These keep Jupyter off the network.
    words += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    words += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    folders = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    environment = os.environ | folders | {"JUPYTER_TOKEN": token}
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(words, cwd=tmp_path, env=environment, stdout=log, stderr=log) as jupyter,
    ):
        browser = browsers.Chromium(chromium_browser, 1280)
        try:
            while "is running at" not in (tmp_path / "log").read_text():
                assert jupyter.poll() is None, (tmp_path / "log").read_text()
                time.sleep(0.1)
            browser.goto(f"http://127.0.0.1:{port}/lab/tree/a.ipynb?token={token}")
            browser.until("/Python.* \\| Idle/.test(document.body.textContent)", 120)
            editors = browser.page.locator(".jp-Notebook .cm-content")
            editors.first.press("Shift+Enter")
            reads(browser, 0, 5)
            assert lit(browser)[2] == pytest.approx(48, abs=3)
            browser.page.locator(".qv canvas").press("ArrowRight")
            reads(browser, 1, 6)
            browser.page.get_by_label("Generation to go to").click()
            browser.page.keyboard.type("1103\n")
            reads(browser, 1103, 116)
            editors.nth(1).press("Shift+Enter")
            browser.shows(".jp-Notebook", "population 116, generation 1,103")
        finally:
            browser.close()
            jupyter.terminate()


@pytest.mark.parametrize("browser", ["chromium-1280", "chromium-390"], indirect=True)
def test_the_pattern_stays_in_view_and_the_keys_stay_alive(browser, address):
    browser.goto(f"{address}/view?pattern=acorn")
    reads(browser, 0, 7)
    browser.press(" ")
    browser.until(f"document.querySelector('{GENERATION}').title > 0")
    do(browser, "in")
    browser.press(" ")
    browser.shows("[data-do=play]", "Play")
    go_to(browser, "5206")
    reads(browser, 5206, 633)
    # The ash and its gliders are 2,325 by 2,497 cells.
    assert 4 < float(browser.text(SCALE).removesuffix(":1")) < 8
    do(browser, "in")
    reads(browser)
    scale = browser.text(SCALE)
    browser.press("ArrowRight")
    reads(browser, 5207)
    assert (
        browser.text(SCALE) == scale and browser.js("document.querySelector('[data-do=follow]').ariaPressed") == "true"
    )
    browser.press("i")
    browser.shows(".qv-message", "It is made of Blinker \xd7 41, Block \xd7 34")
    assert in_first_screen(browser, ".qv-message") and in_first_screen(browser, "[data-do=goto]")
    do(browser, "all")
    reads(browser)
    do(browser, "watch")
    reads(browser, 5208)
    fits(browser)


@pytest.mark.parametrize("browser", ["chromium-1280"], indirect=True)
def test_there_are_ways_back_from_far_away(browser, address):
    browser.goto(f"{address}/view")
    near = lit(browser)
    go_to(browser, "3e30")
    reads(browser, 3 * 10**30)
    far = lit(browser)
    do(browser, "previous")
    assert lit(browser)[:2] == near[:2]
    do(browser, "fit")
    do(browser, "origin")
    assert lit(browser)[:2] == pytest.approx([0, 0], abs=1)
    do(browser, "previous")
    assert lit(browser) == far

    # The wheel is turned well beside the end of the stream of gliders.
    x, y = browser.middle("canvas")
    for _ in range(60):
        scale = browser.text(SCALE)
        if scale.startswith("1:"):
            break
        browser.wheel((x + far[0] + 20, y + far[1] + 5), -100)
        browser.middle("canvas")
        reads(browser)
    assert scale.startswith("1:") and lit(browser)[:2] == pytest.approx(far[:2], abs=36)


@pytest.mark.parametrize("browser", ["chromium-1280", "chromium-390"], indirect=True)
def test_what_matters_is_in_sight(browser, address, stocked):
    browser.goto(f"{address}/objects?rule=Life&period=15")
    assert in_first_screen(browser, ".card")
    fits(browser)
    browser.goto(f"{address}/objects?period=soon")
    browser.complaints.clear()
    assert in_first_screen(browser, ".problem")
    for page in ("records", "objects?group_by=discoverer", "compare?first=starter&second=Catagolue", "api"):
        browser.goto(f"{address}/{page}")
        fits(browser)
    browser.goto(f"{address}/objects/{stocked.named('beacon').id}")
    edges = browser.js("[...document.querySelectorAll('[href^=\"/soup\"]')].map(a => a.getBoundingClientRect().right)")
    assert edges and max(edges) <= browser.js("innerWidth")


@pytest.mark.parametrize("browser", ["chromium-1280"], indirect=True)
def test_copy_says_when_the_server_fails(browser, address):
    browser.goto(f"{address}/objects/1")
    browser.page.route("**/text?*", lambda route: route.fulfill(status=500))
    browser.click(".split button")
    browser.shows(".split button", "The server failed")
    browser.complaints.clear()


@pytest.mark.parametrize("browser", ["chromium-390"], indirect=True)
def test_play_runs_every_step_of_a_recipe(browser, address, stocked):
    dearest = stocked.query(rule="Life", kind="still-life", cost="1..", sort="-cost", limit=20)
    entry = next(each for each in dearest if len(stocked.recipe(stocked.load(each)).steps) > 1)
    browser.goto(f"{address}/objects/{entry.id}")
    assert plays_recipe(browser) == entry.population
