import os
import re
import shutil
import socket
import threading
from contextlib import contextmanager, suppress

import browsers
import psutil
import pytest
import uvicorn
from catalogs import small_catalog
from fastapi.testclient import TestClient
from oracles import started
from samples import NASTY

from quadrat import load
from quadrat.web.app import create_app


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    with small_catalog(tmp_path_factory.mktemp("web") / "catalog.db") as catalog:
        catalog.add(load("xs8_33yzw33").described(name=NASTY, author=NASTY, comments=NASTY), source=NASTY)
        counts = catalog.path.with_name("b3s23-C1.csv")
        counts.write_text('"apgcode","occurrences"\n"xs4_33","1000"\n"xp2_7","1000"\n"xq4_153","20"\n')
        catalog.import_files(counts, rule="Life", workers=1)
        catalog.runs.start(NASTY, load("acorn"), 5206)
        yield catalog


@pytest.fixture(scope="session")
def client(stocked):
    with TestClient(create_app(stocked), base_url="http://127.0.0.1") as opened:
        yield opened


def web_workers():
    """The workers of the servers that run in this process."""
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "quadrat.web.tasks" in child.cmdline():
                found.append(child)
    return found


@contextmanager
def serving(*words):
    with started(*words, "--no-open", "--port", 0) as server:
        try:
            yield server, re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def serving_app(app, port=0):
    """Serve in a thread, so that the test can reach into the application. Gives the address."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def server(stocked):
    """The process of `quadrat view gosper-gun`, which serves every page, and its address."""
    with serving("view", "gosper-gun", "--catalog", stocked.path) as both:
        yield both


@pytest.fixture(scope="session")
def address(server):
    return server[1]


@pytest.fixture(scope="module")
def chromium_browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def firefox_browser(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not installed (apt-get install firefox-esr)")
    with browsers.firefox_session(program, tmp_path_factory.mktemp("firefox")) as session:
        yield session


@pytest.fixture
def tab(chromium_browser):
    """A Chromium tab of a desktop's width, for tests that have their own server."""
    opened = browsers.Chromium(chromium_browser, 1280)
    yield opened
    opened.close()


@pytest.fixture(params=["chromium-1280", "chromium-390", "firefox-1280", "firefox-390"])
def browser(request, address):
    """At 390 pixels it is worked by touch, and at 1280 by mouse. It must load nothing from outside, and log nothing."""
    name, width = request.param.split("-")
    kind = {"chromium": browsers.Chromium, "firefox": browsers.Firefox}[name]
    opened = kind(request.getfixturevalue(f"{name}_browser"), int(width))
    yield opened
    complaints, requests = opened.complaints, opened.requests
    opened.close()
    assert complaints == []
    assert [url for url in requests if address.removeprefix("http") not in url and url[:5] != "data:"] == []
