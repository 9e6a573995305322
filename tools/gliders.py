"""Morita's fourth problem: can a glider that hits something periodic make two gliders?

Each search prints how its collisions end, and those that end as two or more gliders and periodic objects.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

import quadrat
from quadrat import Pattern
from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import analyse
from quadrat.analysis.simulator import Observer
from quadrat.hashlife.construction import Integers
from quadrat.rules.etpca import LETTERS, UPWARD, Particle, state_of
from quadrat.rules.rule import automaton_of
from quadrat.search.particles.native import structs
from quadrat.search.particles.runner import RunLimits, Runner
from tools import survey, turns

GLIDER = quadrat.load("etpca-glider")
"""It heads east, and lies in upward triangles."""
RULE = GLIDER.rule
LIMITS = RunLimits(longest=600, most_particles=100, widest=600, near=30)
"""A collision is given up when it has more particles than this, and is judged after so many generations."""

Piece = Sequence[Particle]


def moved(piece: Piece, dx: int, dy: int) -> Piece:
    return [(x + dx, y + dy, letter) for x, y, letter in piece]


def forms(pattern: Pattern, period: int) -> list[Piece]:
    """Each phase and orientation in which an object can meet the glider, with its middle at the origin."""
    observer, found = Observer(RULE), {}
    for degrees in range(0, 360, 60):
        for phase in observer.generations(arrays.of_pattern(pattern.rotated(degrees)), period - 1):
            if phase[0, 2] & UPWARD:
                found[arrays.form(phase)] = arrays.shifted(phase, *-phase[:, :2].mean(axis=0).round().astype(int))
    return [
        [(x, y, p) for x, y, state in each.tolist() for p in LETTERS if state & state_of(p)] for each in found.values()
    ]


def oscillators() -> list[tuple[Pattern, int]]:
    """The survey's, with their periods. A still life acts as one of its halves does."""
    codes = [code for rule, code in survey.finds() if rule == RULE.name and code.startswith("xp")]
    return [(quadrat.load(code, rule=RULE), int(code[2:].partition("_")[0])) for code in codes]


class Search:
    """Collisions as rows of numbers of pieces, and a tally of how they end."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.ends: Counter[str] = Counter()
        self.finds: dict[str, Pattern] = {}

    def run(self, pieces: list[Piece], lots: Iterable[Integers]) -> None:
        runner = Runner(automaton_of(RULE), pieces, LIMITS)
        for seeds in lots:
            outcomes = runner.run(seeds)
            lasted = outcomes["fate"] == structs.OUTLASTED
            self.ends["explode"] += int(np.count_nonzero(outcomes["fate"] == structs.EXPLODED))
            self.ends["are periodic"] += int(np.count_nonzero(outcomes["fate"] == structs.RETURNED))
            self.ends.update(f"send out {count} particles" for count in outcomes["far"][lasted].tolist())
            for seed in seeds[lasted & (outcomes["far"] >= 12)].tolist():
                self._examine([pieces[number] for number in seed])

    def _examine(self, pieces: list[Piece]) -> None:
        start = Pattern.from_particles(itertools.chain(*pieces))
        found = analyse(start, 4096).identity
        gliders = sum((found.escaping or {}).values())
        # Pieces that were put down too close are not what they seem, so what arrives is seen by going back in time.
        before = quadrat.objects(start.advanced(-240))
        arriving = sum(each.kind == "spaceship" for each in before)
        if arriving == 1 and gliders > 1 and all(each.period for each in before):
            target = " ".join(sorted(each.apgcode or "" for each in before if each.kind != "spaceship"))
            self.finds.setdefault(f"{target} to {found.census}", start)

    def report(self) -> None:
        print(f"{self.title}: {self.ends.total():,} arrangements")
        for end, count in (+self.ends).most_common():
            print(f"  {count:,} {end}")
        for summary, start in self.finds.items():
            print(f"  {summary}: {''.join(quadrat.dumps(start).splitlines()[2:])}")


def lanes() -> list[Piece]:
    return [moved(list(GLIDER.particles()), -24, y) for y in range(-12, 13)]


def one_object() -> Search:
    search, gliders = Search("A glider and one oscillator"), lanes()
    for pattern, period in oscillators():
        pieces = gliders + forms(pattern, period)
        search.run(pieces, [np.array(list(itertools.product(range(len(gliders)), range(len(gliders), len(pieces)))))])
    return search


def blocks(count: int) -> Search:
    search = Search(f"A glider and {count} blocks")
    pieces, lots = turns.arrangements(count)
    search.run([list(each.particles()) for each in pieces], lots)
    return search


if __name__ == "__main__":
    for each in (one_object(), blocks(2)):
        each.report()
