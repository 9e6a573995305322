"""What steps do to the two-colourings of small still lifes, as tables, and which steps a set of goals can do without.

A search for routes takes seconds when it has thousands of steps. These tables ignore costs, and take a tenth as long.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

import quadrat
from quadrat.colour.ancestry import Ancestry
from quadrat.colour.outcomes import StepCircuit
from quadrat.colour.subject import palette_of
from quadrat.store.records import Step
from quadrat.synthesis.recipes.routes import ancestry_of, shape_of
from quadrat.synthesis.salvos.salvo_filter import Candidate
from tools.step_folder import LIFE

Numbers = NDArray[np.int16]


@cache
def numbering(code: str) -> Numbers:
    """Number a still life's two-colourings, which are indexed by a bit for each cell. Images have the same number."""
    if not code:
        return np.zeros(1, np.int16)
    shape = shape_of(code, LIFE, palette_of(quadrat.load_rule("Immigration")))
    places = np.arange(len(shape.cells))
    every = (np.arange(1 << len(places))[:, None] >> places & 1).astype(np.uint8)
    return np.unique(shape.least(every) @ (1 << places), return_inverse=True)[1].astype(np.int16)


def _starts(code: str) -> Numbers:
    """Return the numbers of the colourings whose last cell has the first colour. The others only exchange the two."""
    return numbering(code)[: (len(numbering(code)) + 1) // 2]


@cache
def _truth_tables(inputs: int) -> list[int]:
    """Return an integer for each input, whose bit n is that input's bit of n."""
    cases = np.arange(1 << inputs)
    return [int.from_bytes(np.packbits(cases >> bit & 1, bitorder="little"), "little") for bit in range(inputs)]


def table_of(source: str, product: str, ancestry: Ancestry) -> Numbers:
    """Return the product's colouring for each start, with a row for each different effect of the gliders' colours."""
    cells, starts = len(numbering(source)).bit_length() - 1, len(_starts(source))
    circuit = StepCircuit(ancestry, cells).ancestry
    # Each colouring of the gliders gets whole bytes, so that those with the same effect are dropped before unpacking.
    width = max(cells, 3)
    tables = _truth_tables(width + circuit.inputs - cells)
    values = [*tables[:cells], *tables[width:]]
    for a, b, c in circuit.births:
        values.append(values[a] & values[b] | values[c] & (values[a] | values[b]))
    packed = b"".join(values[node].to_bytes(1 << len(tables) - 3, "little") for node in circuit.outputs)
    by_gliders = np.frombuffer(packed, np.uint8).reshape(len(circuit.outputs), -1, 1 << width - 3).swapaxes(0, 1)
    different = {each.tobytes(): each for each in by_gliders}
    bits = np.unpackbits([different[key] for key in sorted(different)], axis=2, count=starts, bitorder="little")
    colourings = (bits << np.arange(bits.shape[1], dtype=np.uint16)[:, None]).sum(axis=1, dtype=np.uint16)
    return np.asarray(numbering(product)[colourings])


@dataclass(eq=False)
class ColourMap:
    """A map is the table of a step, or of some candidates that all seem to colour their product alike."""

    input: str
    product: str
    table: Numbers
    candidates: list[tuple[Candidate, int]] = field(default_factory=list)
    """Each with the generation by which it has settled."""
    step: Step | None = None

    @staticmethod
    def of(step: Step) -> "ColourMap":
        return ColourMap(step.input, step.output, table_of(step.input, step.output, ancestry_of(step, LIFE)), step=step)


class Closure:
    """A closure is all the colourings that some maps make from nothing, each with the way that it was first made."""

    def __init__(self, maps: Iterable[ColourMap] = ()) -> None:
        self._known = {"": np.ones(1, bool)}
        self._versions = Counter({"": 1})
        self._applied: dict[ColourMap, int] = defaultdict(int)
        self._gains: list[tuple[ColourMap, Numbers, Numbers]] = []
        self.add(maps)

    def known(self, code: str) -> NDArray[np.bool_]:
        """Say of each of an object's numbers whether that colouring is made. The first is the plain one."""
        if code not in self._known:
            self._known[code] = np.zeros(int(numbering(code).max()) + 1, bool)
        return self._known[code]

    def share(self, codes: Sequence[str]) -> float:
        """Return the share of some objects' colourings in two colours that are made."""
        return float(np.concatenate([self.known(code)[1:] for code in codes]).mean())

    def add(self, maps: Iterable[ColourMap]) -> None:
        """Take in more maps, and go through all of them in order until none gives anything new."""
        self._applied |= {each: 0 for each in maps if each not in self._applied}
        while any(version < self._versions[each.input] for each, version in self._applied.items()):
            for each, version in self._applied.items():
                if version < self._versions[each.input]:
                    self._applied[each] = self._versions[each.input]
                    self._apply(each)

    def _apply(self, each: ColourMap) -> None:
        known, starts = self.known(each.product), _starts(each.input)
        columns = np.flatnonzero(self.known(each.input)[starts])
        made = each.table[:, columns].ravel()
        if len(places := np.flatnonzero(~known[made])):
            new, first = np.unique(made[places], return_index=True)
            known[new] = True
            self._gains.append((each, starts[columns[places[first] % len(columns)]], new))
            self._versions[each.product] += 1

    def uses(self, goals: Iterable[str]) -> Counter[ColourMap]:
        """Count how often each map is on the way to a colouring of a goal. Those that never are aren't listed."""
        weights = {code: np.zeros(len(known), np.int64) for code, known in self._known.items()}
        for code in goals:
            weights[code] = self.known(code).astype(np.int64)
        uses = Counter[ColourMap]()
        for each, before, after in reversed(self._gains):
            np.add.at(weights[each.input], before, passed := weights[each.product][after])
            uses[each] += int(passed.sum())
        return +uses


def fewest(free: list[ColourMap], maps: list[ColourMap], goals: Sequence[str], share: float) -> list[ColourMap]:
    """Return few of some maps that, with the `free` ones, still make a share of the goals' colourings.

    The least used are dropped in batches, which are halved whenever they lose too much.
    """

    def needed(some: list[ColourMap]) -> tuple[float, list[ColourMap]]:
        closure, own = Closure(free), set(some)
        closure.add(some)
        return closure.share(goals), [each for each, _ in closure.uses(goals).most_common() if each in own]

    _, maps = needed(maps)
    batch = len(maps) // 10
    while batch:
        left, fewer = needed(maps[:-batch])
        if left >= share:
            maps, batch = fewer, min(batch, len(fewer) // 10)
        else:
            batch //= 2
    return maps
