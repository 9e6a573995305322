"""A view's work outlasts a reload, an idle close and another server, and nothing is done to a state not shown."""

import json

import pytest
from browsers import do, eventually, go_to, reads
from conftest import serving_app
from oracles import decode_rle, normalised, picture

import quadrat
from quadrat import load
from quadrat.web.app import create_app
from quadrat.web.viewer import journal
from quadrat.web.viewer.editor import Editor
from quadrat.web.viewer.session import Session

CAMERA = {"centre": ["0", "0"], "zoom": 0, "size": [30, 20]}
OWN_RULE = "x = 2, y = 1, rule = Mine\nAB!\n@RULE Mine\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"


def kept(session, *requests):
    replies = [session.answer(request | {"keep": True})[0] for request in requests]
    return json.loads(json.dumps([record for reply in replies for record in reply["records"]]))


@pytest.mark.parametrize(
    "start",
    [
        lambda: load("glider").advanced("4e30"),
        lambda: load("etpca-glider").advanced(-7),
        lambda: load("x = 3, y = 1, rule = B3/S23:K9*,8\n3o!").shifted(2, -1),
        lambda: load(OWN_RULE + "1,2,0,0,0,2\n"),
        lambda: load("!"),
    ],
)
def test_a_snapshot_is_the_whole_pattern(start):
    pattern = start()
    again = journal.pattern_from(journal.snapshot_of(pattern))
    assert (again, again.generation, again.rule.name) == (pattern, pattern.generation, pattern.rule.name)


def test_edits_are_made_again_without_running_anything(monkeypatch):
    session = Session(Editor(load("etpca-glider")), 30)
    records = kept(
        session,
        {"do": "step", "size": "7", "back": True},
        {"do": "particles", "cells": [["9", "9", 1], ["9", "9", 8]], "present": True},
        {"do": "particles", "cells": [["9", "9", 1]], "present": False},
    )
    assert session.editor.pattern[9, 9] == 8 and session.editor.pattern.generation == -7
    records += kept(session, {"do": "paste", "text": "etpca-block", "at": ["-9", "0"]}, {"do": "flip"})
    records += kept(session, {"do": "step", "size": "2^5", "back": False}, {"do": "undo"}, {"do": "redo"})
    # The browser drops a move in time that a snapshot follows.
    records = [record for record in records if "generation" not in record]
    monkeypatch.delattr(Editor, "go_to")
    again = Session(Editor(load("etpca-glider")), 30)
    assert [record for record in records if "error" in again.answer(record)[0]] == []
    assert again.editor.pattern == session.editor.pattern and again.editor.pattern.generation == 25
    assert again.editor.fingerprint == session.editor.fingerprint


def test_long_play_is_kept_as_cells():
    recorder, later = journal.Recorder(), load("glider").advanced(8)
    records = [recorder.after_running(later, 0.4 * journal.SNAPSHOT_SECONDS) for _ in range(4)]
    assert ["snapshot" in record for record in records] == [False, False, True, False]
    assert journal.pattern_from(records[2]["snapshot"]) == later


@pytest.mark.parametrize("sent", [{"do": "text"}, {"do": "select", "all": True}, {"do": "goto", "generation": "9"}])
def test_nothing_is_done_to_a_state_that_is_not_the_one_shown(sent):
    session = Session(Editor(load("glider")), 30)
    shown = session.answer({"do": "look", "camera": CAMERA})[0]["frame"]["fingerprint"]
    session.answer({"do": "goto", "generation": "4"})
    now = session.editor.fingerprint
    reply, _ = session.answer(sent | {"shown": shown, "camera": CAMERA})
    assert "nothing was done" in reply["error"] and reply["frame"]["fingerprint"] == session.editor.fingerprint == now


def paste(tab, text):
    do(tab, "paste")
    tab.fill("dialog textarea", text)
    do(tab, "place")


def downloaded(tab):
    with tab.page.expect_download() as download:
        do(tab, "download")
    return download.value.path().read_text()


@pytest.mark.slow
def test_a_view_outlasts_an_idle_close_a_reload_and_another_server(stocked, tab):
    first = create_app(stocked, pattern=load("glider"))
    with serving_app(first) as address:
        tab.goto(f"{address}/view")
        reads(tab, 0, 5)
        go_to(tab, "4452")
        reads(tab, 4452, 5)
        tab.fill("[data-is=rule]", "Nowhere")
        with tab.page.expect_websocket():
            first.state.views.idle_seconds = 0.01
            tab.press("Enter")
            tab.shows(".qv-error", "not found")
            assert tab.js("document.querySelector('[data-is=rule]').value") == "Life"
            eventually(lambda: not first.state.views.open)
            first.state.views.idle_seconds = 900
            do(tab, "step")
        reads(tab, 4453, 5)
        do(tab, "all")
        do(tab, "clear")
        paste(tab, "boat")
        reads(tab, 0, 5)
        go_to(tab, "4451")
        reads(tab, 4451, 5)
        tab.goto(f"{address}/view")
        reads(tab, 4451, 5)
    with serving_app(create_app(stocked, pattern=load("pulsar")), int(address.rpartition(":")[2])):
        text = downloaded(tab)
        assert normalised(decode_rle(text)) == picture("OO./O.O/.O.") and quadrat.load(text).generation == 4451
        tab.goto(f"{address}/view")
        tab.shows(".qv-message", "your edits to an earlier pattern")
        reads(tab, 4451, 5)
        for _ in range(2):
            do(tab, "undo")
        reads(tab, 4453, 5)


@pytest.mark.slow
def test_a_view_that_cannot_be_brought_back_is_not_acted_on(stocked, tab):
    app = create_app(stocked)
    with serving_app(app) as address:
        tab.goto(f"{address}/view?pattern=blinker")
        go_to(tab, "7")
        reads(tab, 7, 3)
        # The move is damaged on its way to the next server.
        tab.js("""(send => WebSocket.prototype.send = function (text) {
            send.call(this, text.includes('"keep"') ? text : text.replace(/"do":"goto"/, '"do":"dance"'));
        })(WebSocket.prototype.send) && null""")
    with serving_app(create_app(stocked), int(address.rpartition(":")[2])):
        do(tab, "all")
        tab.shows(".qv-error", "1 of your changes could not be made again")
        reads(tab, 0, 3)
        assert tab.js("document.querySelector('[data-do=clear]').disabled")
