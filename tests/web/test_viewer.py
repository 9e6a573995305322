"""The viewer's Python half: its requests, its frames and its socket."""

import json
import zlib
from contextlib import ExitStack

import httpx
import naive
import numpy as np
import psutil
import pytest
from browsers import eventually
from conftest import serving, web_workers
from families import FAMILIES, pattern, rule
from fastapi import WebSocketDisconnect
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from oracles import cells_of, normalised, picture
from samples import ENDLESS, NASTY
from websockets.sync.client import connect

import quadrat
from quadrat import load
from quadrat.pictures.glyphs import glyphs_for
from quadrat.web import limits, workers
from quadrat.web.app import create_app
from quadrat.web.viewer.camera import UNIT, Camera, extent_of
from quadrat.web.viewer.editor import Editor
from quadrat.web.viewer.session import Session

CAMERA = {"centre": ["0", "0"], "zoom": 0, "size": [300, 200]}
SOCKET, OURS = "ws://127.0.0.1/view/socket", {"origin": "http://127.0.0.1"}


def session_of(start):
    return Session(Editor(start), 30)


def do(session, action, **values):
    reply, _ = session.answer({"do": action, **values})
    assert "error" not in reply, reply
    return reply


def cells_in(frame, payload):
    pixels = np.frombuffer(zlib.decompress(payload), "<u2").reshape(-1, frame["columns"])
    left, top = map(int, frame["corner"])
    return {(left + int(x), top + int(y)): int(pixels[y, x]) for y, x in zip(*np.nonzero(pixels), strict=True)}


@pytest.mark.parametrize("name", ["B3/S23", "B2/S34H", "ETPCA-0347"])
def test_frames_are_the_naive_ones_whichever_way_time_goes(name):
    cells = naive.soup(3, rule(name).states, 6, 6)
    session, history = session_of(pattern(name, cells)), [cells]
    for _ in range(90):
        history.append(naive.run(FAMILIES[name], history[-1], 1))
    for generation in (0, 1, 90, 89, 3, 70, 71, 2):
        reply, payload = session.answer({"do": "goto", "generation": str(generation), "camera": CAMERA})
        assert cells_in(reply["frame"], payload) == history[generation]
        assert reply["frame"]["population"] == str(len(history[generation]))


def test_single_cells_are_shown_at_any_distance():
    far = 10**30
    session = session_of(load("glider"))
    reply, payload = session.answer({"do": "goto", "generation": "4e30", "camera": CAMERA, "aim": "fit"})
    assert cells_in(reply["frame"], payload) == {(x + far, y + far): 1 for x, y in picture(".O./..O/OOO")}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["B3/S23", "ETPCA-0347"])
@given(
    st.integers(0, 200), st.integers(1, 999), st.integers(1, 999), st.integers(-(10**40), 10**40), st.floats(-150, 7)
)
def test_a_camera_that_fits_or_follows_has_every_cell_in_view(name, power, width, height, x, zoom):
    corners = [(x + (a << power), -x + (b << power)) for a in (0, width) for b in (0, height)]
    # With many cells, the camera goes by the box.
    crowd = [(x + a, -x + b) for a in range(50) for b in range(50)] if width % 4 == 0 else []
    glyphs, start = glyphs_for(rule(name)), quadrat.Pattern.from_cells(corners + crowd, rule(name))
    for aim in (Camera.fitted, Camera.following):
        camera = aim(Camera(0, 0, zoom, 390, 300), extent_of(start, glyphs), glyphs)
        left, top, columns, rows = camera.box(glyphs)
        assert columns >> camera.shrink < 700
        for a, b in corners:
            across, down = glyphs.at((a * UNIT - camera.x) / UNIT, (b * UNIT - camera.y) / UNIT)
            assert abs(across) * 2**camera.zoom <= 195 and abs(down) * 2**camera.zoom <= 150
            assert left <= a < left + columns and top <= b < top + rows


def test_a_selection_moves_over_other_cells_without_taking_them():
    session = session_of(load("2o3b2o$2o3b2o!"))
    do(session, "select", box=["0", "0", "2", "2"])
    for dx in ("5", "5"):
        do(session, "move", by=[dx, "0"])
    assert cells_of(session.editor.pattern) == picture(".....OO...OO/.....OO...OO")
    for action, population in (("clear", 4), ("undo", 8), ("undo", 4), ("redo", 8)):
        do(session, action)
        assert session.editor.pattern.population == population


@pytest.mark.parametrize(("name", "turns"), [("lwss", 4), ("etpca-glider", 6)])
def test_a_whole_turn_brings_a_selection_back(name, turns):
    session, seen = session_of(load(name)), set()
    do(session, "select", all=True)
    for _ in range(turns):
        do(session, "turn")
        seen.add(frozenset(normalised(cells_of(session.editor.pattern)).items()))
    assert len(seen) == turns and session.editor.pattern == load(name)


def test_a_copied_part_does_not_have_the_name_of_the_whole():
    session = session_of(load("r-pentomino"))
    do(session, "select", box=["0", "0", "2", "2"])
    assert b"pentomino" not in zlib.decompress(session.answer({"do": "text"})[1])
    assert b"pentomino" in zlib.decompress(session.answer({"do": "text", "whole": True})[1])


def test_identify_says_what_an_ash_holds_and_that_nothing_is_nothing():
    text = do(session_of(load("r-pentomino").advanced(1200)), "identify")["identity"]["text"]
    # LifeWiki gives the R-pentomino's ash.
    assert text == "It is made of Block \xd7 8, Glider \xd7 6, Blinker \xd7 4, Beehive \xd7 4, Boat and 2 more."
    assert "no live cells" in session_of(load("!")).answer({"do": "identify"})[0]["error"]


@pytest.mark.slow
def test_a_view_runs_until_the_selected_box_changes():
    cells, generation = cells_of(load("glider")), 0
    while not any(x >= 10 and y >= 10 for x, y in cells):
        cells, generation = naive.run(naive.LIFE, cells, 1), generation + 1
    session, far = session_of(load("glider")), 10**12
    do(session, "select", box=[str(far + 10), str(far + 10), "9", "9"])
    records = do(session, "watch", keep=True)["records"]
    # A glider moves one cell in four generations.
    assert session.editor.pattern.generation == generation + 4 * far
    again = session_of(load("glider"))
    for record in records:
        again.answer(record)
    assert again.editor.fingerprint == session.editor.fingerprint and again.editor.selection
    do(session, "select", box=["0", "0", "9", "9"])
    assert "nothing in the box changes up to generation" in session.answer({"do": "watch"})[0]["error"]


def test_a_paste_in_an_etpca_keeps_the_particles_that_are_there():
    session = session_of(quadrat.Pattern.from_particles([(0, 0, "a")]))
    do(session, "paste", text=quadrat.dumps(quadrat.Pattern.from_particles([(0, 0, "e")])), at=["0", "0"])
    assert list(session.editor.pattern.particles()) == [(0, 0, "a"), (0, 0, "e")]
    do(session, "move", by=["1", "0"])
    assert list(session.editor.pattern.particles()) == [(0, 0, "a"), (1, 0, "e")]


@pytest.mark.parametrize(
    ("empty", "text", "after"),
    [
        ("QuadLife", "glider", "QuadLife"),
        ("QuadLife", "3o!", "QuadLife"),
        ("QuadLife", "x = 3, y = 1, rule = B36/S23\n3o!", "B36/S23"),
        ("Life", "etpca-glider", "ETPCA-0347"),
    ],
)
def test_an_empty_view_keeps_its_rule_unless_the_paste_has_one(empty, text, after):
    session = session_of(load("!", rule=empty))
    do(session, "paste", text=text, at=["0", "0"])
    assert session.editor.pattern.rule.name == after


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ({"do": "dance"}, "not a request"),
        ({"do": "goto", "generation": "soon"}, "not a whole number"),
        ({"do": "goto", "generation": "-1"}, "backwards"),
        ({"do": "step", "size": "0", "back": False}, "at least 1"),
        ({"do": "paint", "cells": [["0", "0", 0]], "state": 9}, "state 9"),
        ({"do": "paste", "text": "what?", "at": ["0", "0"]}, "no pattern format"),
        ({"do": "turn"}, "nothing is selected"),
        ({"do": "rule", "name": "Nowhere"}, "not found"),
        ({"do": "look", "camera": CAMERA | {"size": [10**6, 10**6]}}, "at most 4,096 pixels"),
    ],
)
def test_a_bad_request_changes_nothing(sent, message):
    session = session_of(load("glider"))
    assert message in session.answer(sent)[0]["error"]
    assert session.editor.pattern == load("glider") and not session.editor.can_undo


def ask(socket, **request):
    socket.send_text(json.dumps(request))
    return workers.unpacked(socket.receive_bytes())[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("local", "headers"),
    [
        (True, {}),
        (True, {"origin": "http://elsewhere.example"}),
        (True, {"origin": "http://127.0.0.1:81"}),
        (True, {"origin": "http://elsewhere.example", "host": "elsewhere.example"}),
        (False, {"origin": "http://elsewhere.example", "host": "elsewhere.example"}),
    ],
)
def test_a_socket_takes_only_our_own_origin_and_host(stocked, local, headers):
    with (
        pytest.raises(WebSocketDisconnect),
        TestClient(create_app(stocked, local)).websocket_connect(SOCKET, headers=headers),
    ):
        pass


@pytest.mark.slow
def test_a_view_opens_entries_and_runs_but_no_files(client, stocked, tmp_path):
    (tmp_path / "secret.rle").write_text("3o!")
    with client.websocket_connect(SOCKET, headers=OURS) as socket:
        assert "error" in ask(socket, do="open", source={"text": str(tmp_path / "secret.rle")})
        ask(socket, do="open", source={"entry": stocked.find(load("pond")).id})
        assert ask(socket, do="look", camera=CAMERA)["frame"]["population"] == "8"
        ask(socket, do="open", source={"run": NASTY})
        assert ask(socket, do="goto", generation="4408", camera=CAMERA)["frame"]["population"] == "1057"


@pytest.mark.slow
def test_a_view_has_limits_and_outlives_them(stocked):
    client = TestClient(create_app(stocked, seconds=1))
    with client.websocket_connect(SOCKET, headers=OURS) as socket:
        ask(socket, do="open", source={"text": ENDLESS})
        assert "more than the 1 seconds" in ask(socket, do="goto", generation="1e12")["error"]
        assert ask(socket, do="step", size="1", back=False, camera=CAMERA)["frame"]["generation"] == "1"
    client = TestClient(create_app(stocked, memory=4 << 20, seconds=120))
    with client.websocket_connect(SOCKET, headers=OURS) as socket:
        ask(socket, do="open", source={"text": "x = 3, y = 4, rule = B2/S\n2o$b2o$2bo$3o!"})
        assert "memory limit of 4M" in ask(socket, do="goto", generation="1e6")["error"]
        assert ask(socket, do="goto", generation="2", camera=CAMERA)["frame"]["generation"] == "2"
    client.app.state.views.open = limits.MAX_VIEWS
    with client.websocket_connect(SOCKET, headers=OURS) as socket:
        assert "which is the limit" in socket.receive()["reason"]


@pytest.mark.slow
def test_the_views_together_keep_to_one_limit(stocked):
    app = create_app(stocked)
    with TestClient(app) as client, client.websocket_connect(SOCKET, headers=OURS) as first:
        ask(first, do="open", source={"text": "glider"})
        with client.websocket_connect(SOCKET, headers=OURS) as second:
            ask(second, do="open", source={"text": "glider"})
            processes = web_workers()
            # There is room for either, but not for both.
            app.state.supervisor.total_memory = max(each.memory_info().rss for each in processes) * 3 // 2
            eventually(lambda: not all(each.is_running() for each in processes))
            for socket in (first, second):
                socket.send_text('{"do": "look"}')
            reasons = sorted(socket.receive().get("reason", "") for socket in (first, second))
    assert reasons[0] == "" and reasons[1].startswith("the open views need more than")


@pytest.mark.slow
def test_a_heavy_view_stalls_no_other_and_ends_with_its_page(stocked):
    def send(socket, **request):
        socket.send(json.dumps(request))

    def reply(socket):
        return workers.unpacked(socket.recv(120))[0]

    with serving("browse", "--catalog", stocked.path) as (server, address), ExitStack() as stack:
        url = address.replace("http", "ws") + "/view/socket"
        heavy, light = (stack.enter_context(connect(url, origin=address, proxy=None)) for _ in range(2))
        for socket, text in ((heavy, ENDLESS), (light, "glider")):
            send(socket, do="open", source={"text": text})
            reply(socket)
        send(heavy, do="goto", generation="1e12")
        send(light, do="goto", generation="1e12", camera=CAMERA)
        assert reply(light)["frame"]["population"] == "5"
        assert httpx.get(f"{address}/runs", trust_env=False, timeout=60).status_code == 200
        heavy.send(workers.STOP)
        assert reply(heavy)["error"] == "it was stopped"

        send(heavy, do="goto", generation="1e12")
        assert len(psutil.Process(server.pid).children()) == 2
        stack.close()
        eventually(lambda: not psutil.Process(server.pid).children())


def test_a_notebooks_view_needs_a_pattern():
    with pytest.raises(quadrat.QuadratError, match="give a Pattern"):
        quadrat.view("glider")
