"""The ancestry circuits of many salvos at once, from the compiled tracer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.observer import Observer
from quadrat.colour.ancestry import Ancestry
from quadrat.hashlife.construction import Integers
from quadrat.jit.cache import Program
from quadrat.jit.structures import allocate, fill
from quadrat.rules.life_circuit import CASES
from quadrat.rules.lifelike import TwoState
from quadrat.rules.rule import automaton_of
from quadrat.rules.symmetry import SQUARE
from quadrat.synthesis.salvos.converters import surroundings
from quadrat.synthesis.salvos.salvo_filter import filter_for
from quadrat.synthesis.salvos.tracer import structs
from quadrat.synthesis.salvos.tracer.structs import MAX_NODES, SIDE
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay

_ROOM = 1 << 22


@cache
def _program() -> Program:
    return Program("quadrat.synthesis.salvos.tracer.program", "the search for recolourings")


@dataclass(frozen=True)
class Traced:
    """This is the salvo in some row, with its circuit from the input's cells and the gliders to the product's cells."""

    row: int
    ancestry: Ancestry
    variety: int
    """How many of the product's cells can differ from one another."""
    settled: int
    """The generation by which the product is there."""


class Tracer:
    """A tracer finds the circuits of salvos. It holds work in progress, so each thread needs its own."""

    def __init__(self, observer: Observer) -> None:
        self._observer, self._images = observer, dict[str, Integers]()
        # The rule numbers the nine cells from the other corner, which an isotropic rule can't tell.
        table = cast(TwoState, automaton_of(observer.rule)).table
        self._state = structs.TracerState(room=_ROOM)
        fill(self._state, table=[table >> case & 1 for case in range(CASES)])
        allocate(self._state, rows=3 * SIDE, owners=SIDE**2, outputs=SIDE**2, parents=3 * MAX_NODES, numbers=MAX_NODES)
        self._circuits, self._samples = allocate(self._state, circuits=_ROOM, samples=2 * MAX_NODES)
        self._first_samples = np.random.default_rng(0).integers(-(1 << 63), (1 << 63) - 1, 2 * MAX_NODES)

    def novel(self, source: str, product: str, salvos: Integers, seen: set[int], least: int = 2) -> Iterator[Traced]:
        """Yield the salvos at `source` that can leave `product` in several colours, each in a way that hasn't been
        `seen`.

        Those of greatest variety come first, down to the `least`. Each is added to what is seen.
        """
        state, target, images = self._state, replay.cycle_of(source, self._observer), self._images_of(product)
        state.cells, state.gliders, state.used = len(target.phases[0]), salvos.shape[1], 0
        fill(state, images=images, product_cells=images.shape[1])
        inputs, salvo_filter = state.cells + state.gliders, filter_for(self._observer)
        # Births of other salvos have overwritten the samples beyond their own inputs.
        self._samples[: 2 * inputs] = self._first_samples[: 2 * inputs]
        starts = salvo_filter.film(source, salvos, 0)[0] // target.period * target.period
        flying = flight.places(salvos[..., 0], salvos[..., 1], salvos[..., 2] - starts[:, None])
        places = np.empty((len(salvos), state.cells + 5 * state.gliders, 2), np.int64)
        places[:, : state.cells], places[:, state.cells :] = target.phases[0][:, :2], flying.reshape(len(salvos), -1, 2)
        places -= salvo_filter.target(source).corner(SIDE)
        results = np.zeros((len(salvos), structs.RESULT_WORDS), np.int64)
        _program().call("trace", state, places, len(salvos), results)
        order = np.argsort(-results[:, structs.VARIETY], kind="stable")
        for row in order.tolist():
            variety, fingerprint, generations, offset, births = results[row].tolist()
            if variety < least:
                return
            if fingerprint not in seen:
                seen.add(fingerprint)
                nodes = self._circuits[offset : offset + 3 * births + images.shape[1]].tolist()
                parents = tuple(zip(*(nodes[i : 3 * births : 3] for i in range(3)), strict=True))
                ancestry = Ancestry(inputs, parents, tuple(nodes[3 * births :]))
                yield Traced(row, ancestry, variety, int(starts[row]) + generations)

    def _images_of(self, code: str) -> Integers:
        """Return each image of an object as the compiled tracer takes it: each cell's place, and its nine cells."""
        if code not in self._images:
            cells, images = replay.cycle_of(code, self._observer).phases[0], []
            for symmetry in SQUARE:
                image = arrays.transformed(np.column_stack([cells[:, :2], np.arange(len(cells))]), symmetry)
                places = (image[:, :2] - image[0, :2])[image[:, 2].argsort()]
                images.append(np.column_stack([places, surroundings(places)]))
            self._images[code] = np.array(images, np.int64)
        return self._images[code]
