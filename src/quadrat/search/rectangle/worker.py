"""What a worker does with a shard of a rectangle's patterns."""

import time
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Cells
from quadrat.catalog import entries
from quadrat.jit.cache import Program
from quadrat.jit.structures import allocate, fill
from quadrat.properties import Origin
from quadrat.rules.rule import automaton_of
from quadrat.search.field.buffers import EFFORT, Buffers, buffers_for
from quadrat.search.field.native import structs
from quadrat.search.rectangle.native.structs import Rectangle
from quadrat.search.rectangle.request import KINDS, Request
from quadrat.store.records import Record

# What outgrows this on its way to the least lifespan is followed by Hashlife instead.
_MAX_POPULATION = 5000


@cache
def program() -> Program:
    return Program("quadrat.search.rectangle.native.program", "the rectangle search")


@dataclass(frozen=True)
class Hit:
    """A hit is a pattern to store. If it isn't `wanted`, it never settled, or its fate stayed unknown."""

    wanted: bool
    rle: str
    records: list[Record]


@dataclass
class Tested:
    """A shard's result is the number of patterns that were tested, and the hits among them."""

    tested: int = 0
    finds: list[Hit] = field(default_factory=list)


def run_shard(asked: Request, start: int, stop: int, seconds: float) -> tuple[int, Tested]:
    """Test the patterns with these numbers. The shard ends at a find, unless all are wanted."""
    buffers, findings, space, stop = buffers_for(asked.rule), Tested(), asked.space, min(stop, start + (1 << 62))
    search = Rectangle(rows=space.rows, columns=space.columns, depth=space.depth, value_count=space.values)
    room = space.slots + 1
    slots, values, *_ = allocate(search, slots=room, values=room, codes=room, cells=6 * room)
    first_slots, first_values = space.pattern(start)
    search.size, search.remaining = len(first_slots), stop - start
    slots[: search.size], values[: search.size] = first_slots, first_values
    fill(search, moves=space.moves(), symmetries=len(automaton_of(buffers.rule).symmetries))
    fill(search, kind=KINDS.index(asked.kind), most_cells=asked.most_cells, max_generation=asked.max_generation)
    watched_for = {"methuselah": asked.min_lifespan - 1, "still-life": buffers.observer.stride}
    search.generations = watched_for.get(asked.kind, asked.max_generation)
    buffers.space.max_population, call = _MAX_POPULATION, program().call
    deadline, too_much = time.monotonic() + seconds, -1
    while (status := call("run_search", buffers.space, search, EFFORT)) != structs.DONE:
        if status == structs.FULL:
            buffers.forget()
            if search.remaining != too_much:
                too_much = search.remaining
                continue
            search.tested += 1
        if status != structs.PAUSED:
            candidate = space.as_cells(slots[: search.size].tolist(), values[: search.size].tolist())
            find = _examine(asked, candidate, buffers, search.settled_by)
            findings.finds += [find] if find else []
            call("next_pattern", search)
            if find and find.wanted and not asked.find_all:
                break
        if time.monotonic() > deadline:
            break
    findings.tested = search.tested
    return stop - search.remaining, findings


def _examine(asked: Request, cells: Cells, buffers: Buffers, settled_by: int) -> Hit | None:
    """Decide by the analysis whether a pattern is a hit, since the compiled test only rules patterns out."""
    methuselah = asked.kind == "methuselah"
    # A seed is catalogued as its least image, so only that one need be run.
    subject = canonical.least_seed(cells, buffers.rule) if methuselah else cells
    analysis = Analysis(subject, buffers.observer, max(asked.max_generation, 2), settled_by=settled_by)
    found = analysis.identity
    told: dict[str, Any] = {"origins": (Origin(source=asked.source),)}
    if methuselah:
        wanted = (found.lifespan or 0) >= asked.min_lifespan
        told |= {"kind": "methuselah"} if wanted else {}
    else:
        # Where the background flashes, what is as still as can be has period 2.
        still = found.kind == "oscillator" and found.period == buffers.observer.stride
        wanted = ("still-life" if still else found.kind) == asked.kind
    never_settles = methuselah and found.kind in ("gun", "puffer", "growing")
    if not (wanted or never_settles or found.kind == "unknown"):
        return None
    return Hit(wanted, arrays.to_rle(cells, buffers.rule), entries.records_of(analysis, lambda *_, **__: (), **told))
