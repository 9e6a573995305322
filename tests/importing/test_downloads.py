"""Importing from the web, with a server of our own on the loopback address."""

import base64
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from catalogs import empty_catalog, exported

import quadrat
from quadrat import files
from quadrat.formats.addresses import without_secrets
from quadrat.formats.census_names import census_of
from quadrat.formats.downloads import download

REDIRECTS = {
    "/moved": "/blinker.rle",
    "/short-link": "/textcensus/b36s23/D8_1",
    "/textcensus/b38s23/C2_4": "/store/census?signature=SECRET",
    "/textcensus/b3s23/C1": "/textcensus/b36s23/D8_1",
    "/loop": "/loop?token=SECRET",
}
PASSWORD = "Basic " + base64.b64encode(b"me:SECRET").decode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        page = urlsplit(self.path).path
        if page == "/silent":
            self.server.finished.wait()
            return
        is_refused = page == "/private.rle" and self.headers["Authorization"] != PASSWORD
        self.send_response(302 if page in REDIRECTS else 401 if is_refused else 404 if page == "/missing" else 200)
        if page in REDIRECTS:
            self.send_header("Location", REDIRECTS[page])
        if length := {"/huge": files.MAX_TEXT_BYTES + 1, "/short": 100}.get(page):
            self.send_header("Content-Length", str(length))
        if page == "/attached/census":
            self.send_header("Content-Disposition", 'attachment; filename="b37s23-C4_1.csv"')
        self.end_headers()
        self.wfile.write(b'"xs4_33","7"\n' if "census" in page else b"3o!")

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.finished = [], threading.Event()
        running.host = f"127.0.0.1:{running.server_port}"
        running.address = f"http://{running.host}"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.finished.set()
        running.shutdown()


@pytest.mark.parametrize(
    ("page", "name"),
    [("/a%20b/c.rle?raw=1", "c.rle"), ("/moved", "blinker.rle"), ("/", "download"), ("/café au lait", "café au lait")],
)
def test_a_download_and_its_name(server, tmp_path, page, name):
    assert download(server.address + page, tmp_path / "file") == name
    assert (tmp_path / "file").read_bytes() == b"3o!"


@pytest.mark.parametrize(
    "page", ["textcensus/b3s2-i34q/D2_%2B1", "textcensus/b3s2-i34q/D2_+1/xp2", "b3s2-i34q-D2_+1.csv"]
)
def test_a_census_keeps_its_rule_and_symmetry(server, tmp_path, page):
    assert census_of(download(f"{server.address}/{page}", tmp_path / "file")) == ("b3s2-i34q", "D2_+1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "rule", "symmetry"),
    [
        ("/short-link", "B36/S23", "D8_1"),
        ("/textcensus/b38s23/C2_4", "B38/S23", "C2_4"),
        ("/textcensus/b3s23/C1", "B36/S23", "D8_1"),
        ("/attached/census", "B37/S23", "C4_1"),
    ],
)
def test_a_redirected_census_is_filed_under_its_own_rule(server, tmp_path, page, rule, symmetry):
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.import_files(server.address + page, workers=1)
        (block,) = catalog.query()
        assert (block.rule, [(each.symmetry, each.count) for each in block.occurrences]) == (rule, [(symmetry, 7)])


@pytest.mark.slow
def test_no_secret_is_stored_or_shown(server, tmp_path):
    addresses = [
        f"http://me:SECRET@{server.host}/private.rle",
        f"{server.address}/p.rle?token=SECRET and more SECRET#SECRET",
        f"{server.address}/s/SECRET0123456789/q.rle;session=SECRET",
        f"{server.address}/missing?token=SECRET",
        f"{server.address}/loop",
        f"http://me:SECRET2@{server.host}/private.rle",
        f"ftp://me:SECRET@{server.host}/p.rle",
    ]
    with empty_catalog(tmp_path / "a.db") as catalog:
        report = catalog.import_files(addresses, workers=1)
        assert (report.added, report.known, len(report.skipped)) == (1, 2, 4)
        sources = [origin.source.removeprefix(server.address) for origin in catalog.query()[0].origins]
        assert sources == ["/private.rle", "/p.rle", "/s/.../q.rle"]
        assert "404" in report.skipped[0].reason and "401" in report.skipped[2].reason
        assert "SECRET" not in f"{report} {catalog.imports()} {exported(catalog)}"
    assert any(request.startswith("/p.rle?token=SECRET") for request in server.requests)
    assert not any(b"SECRET" in file.read_bytes() for file in tmp_path.glob("a.db*") if file.is_file())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://me:a/b#c@example.org/all.zip", "https://example.org/all.zip"),
        ("https://key@example.org:8080/a@main/b.rle?to=c@d", "https://example.org:8080/a@main/b.rle"),
        ("https://example.org/all.zip?key=a!dir/c.rle#3: line 2", "https://example.org/all.zip!dir/c.rle#3: line 2"),
        (
            "https://example.org/a?key=1, https://example.org/b#key=2 (Me)",
            "https://example.org/a, https://example.org/b (Me)",
        ),
        ("https://example.org/textcensus/b2n3-jq4ces23-i4t/C1", "https://example.org/textcensus/b2n3-jq4ces23-i4t/C1"),
    ],
)
def test_what_is_left_of_an_address(text, shown):
    assert without_secrets(text) == without_secrets(shown) == shown


@pytest.mark.parametrize(
    ("page", "options", "cause"),
    [
        ("/missing", {}, "answered 404"),
        ("/huge", {}, "more than 256M"),
        ("/short", {}, "closed before the end"),
        ("/silent", {"timeout": 0.05}, "silent for 0.05 s"),
        ("/slow", {"time_limit": -1}, "more than -1 s"),
    ],
)
def test_a_download_that_fails(server, tmp_path, page, options, cause):
    with pytest.raises(quadrat.QuadratError, match=cause):
        download(server.address + page, tmp_path / "file", **options)


def test_a_download_of_unstated_length_has_the_limit_too(server, tmp_path, monkeypatch):
    check_size = files.check_size
    monkeypatch.setattr(files, "check_size", lambda size: check_size(size, 2))
    with pytest.raises(quadrat.QuadratError, match="which is the limit"):
        download(server.address, tmp_path / "file")


def test_a_server_that_is_not_listening(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(quadrat.QuadratError, match="can't be fetched"):
            download(f"http://127.0.0.1:{ours.getsockname()[1]}/a.rle", tmp_path / "file", timeout=1)


def test_only_an_import_fetches(server):
    with pytest.raises(quadrat.QuadratError, match="only a catalog's import fetches") as error:
        quadrat.load(f"http://me:SECRET@{server.host}/blinker.rle?token=SECRET")
    assert server.requests == [] and "SECRET" not in str(error.value)


def test_the_address_of_an_object_on_catagolue_holds_it(tmp_path, monkeypatch):
    monkeypatch.delattr("httpx.stream")
    with empty_catalog(tmp_path / "a.db") as catalog:
        catalog.import_files("https://catagolue.hatsya.com/object/xq4_153/b36s23", workers=1)
        assert [(entry.apgcode, entry.rule) for entry in catalog.query()] == [("xq4_153", "B36/S23")]
