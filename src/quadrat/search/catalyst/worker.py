"""What a worker does with a shard of the tree of placements."""

import threading
import time
from functools import lru_cache

from quadrat.analysis.observer import Observer
from quadrat.catalog import entries
from quadrat.rules.rule import automaton_of
from quadrat.search.catalyst.forms import Form, forms_of
from quadrat.search.catalyst.native.structs import FAR
from quadrat.search.catalyst.request import Request
from quadrat.search.catalyst.tree import Walk
from quadrat.search.catalyst.verification import Reaction, Verifier


def item_count(request: Request) -> int:
    """Return the number of items, by walking past them all."""
    walk, _ = _started(request, FAR, FAR)
    while not walk.is_done:
        walk.further()
    return walk.item


def run_shard(request: Request, start: int, stop: int, seconds: float) -> tuple[int, list[Reaction]]:
    """Search the items with these numbers, and return the one that was reached with the finds before it."""
    walk, verifier = _started(request, start, stop)
    reactions: list[Reaction] = []
    deadline = time.monotonic() + seconds
    while not walk.is_done:
        reactions += filter(None, map(verifier.reaction, walk.further()))
        # The way to the first item isn't counted, or with a long list of catalysts it would take all the time.
        if walk.item < start:
            deadline = time.monotonic() + seconds
        elif time.monotonic() > deadline:
            walk.stop_after_this_item()
    return walk.item, reactions


def _started(request: Request, start: int, stop: int) -> tuple[Walk, Verifier]:
    forms, verifier = _prepared(request, threading.get_ident())
    return Walk(request, automaton_of(entries.rule_of(request.rule)), forms, start, stop), verifier


@lru_cache(maxsize=4)
def _prepared(request: Request, thread: int) -> tuple[list[Form], Verifier]:
    observer = Observer(entries.rule_of(request.rule), request.parity)
    forms = forms_of(request.catalysts, observer)
    return forms, Verifier(request, forms, observer)
