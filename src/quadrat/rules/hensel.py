"""Hensel's notation for sets of neighbourhoods, such as the `2-i34q` of B3/S2-i34q.

A digit is a count of live neighbours. Letters after it pick, or after a minus leave out, arrangements of
that many, up to rotation and reflection. Hexagonal rules use the chemists' ortho, meta and para.
"""

import re
from functools import cache

from quadrat.errors import RuleError
from quadrat.rules.life_circuit import BITS
from quadrat.rules.neighbourhoods import HEXAGONAL, MOORE, Neighbourhood

# One example of each arrangement, as places on the ring: north is 0, and they run clockwise.
# More than half the ring is named after its dead cells.
_EXAMPLES = {
    MOORE: "c1 e0 a01 c13 e02 i04 k03 n15 a012 c135 e024 i017 j016 k025 n013 q015 r014 y035 "
    "a0123 c1357 e0246 i0134 j0146 k0136 n0137 q0125 r0124 t0147 w0156 y0135 z0145",
    HEXAGONAL: "o01 m02 p03 o012 m013 p024",
}


@cache
def _arrangements(neighbourhood: Neighbourhood) -> list[dict[str, frozenset[int]]]:
    """Return the cases with a dead centre, by count and letter. A count that has no letters has them under ""."""
    bits = [BITS[cell] for cell in neighbourhood.ring]
    size, full = len(bits), sum(bits)
    turns = range(0, size, 2 if neighbourhood == MOORE else 1)
    by_count: list[dict[str, frozenset[int]]] = [{} for _ in range(size + 1)]
    for letter, *places in map(list, _EXAMPLES.get(neighbourhood, "").split()):
        cases = {sum(bits[(way * int(p) + turn) % size] for p in places) for turn in turns for way in (1, -1)}
        by_count[size - len(places)][letter] = frozenset(full - case for case in cases)
        by_count[len(places)][letter] = frozenset(cases)
    every = [case for case in range(full + 1) if not case & ~full]
    return [
        letters or {"": frozenset(case for case in every if case.bit_count() == count)}
        for count, letters in enumerate(by_count)
    ]


@cache
def groups(neighbourhood: Neighbourhood, family: str) -> list[frozenset[int]]:
    """Return the sets of cases that every Life-like, or else every isotropic, rule treats alike."""
    if family == "Life-like":
        return [frozenset[int]().union(*letters.values()) for letters in _arrangements(neighbourhood)]
    return [cases for letters in _arrangements(neighbourhood) for cases in letters.values()]


def parse(text: str, neighbourhood: Neighbourhood) -> frozenset[int]:
    """Return the cases that a lower-case list of counts and letters names."""
    arrangements = _arrangements(neighbourhood)
    cases: set[int] = set()
    for digit, minus, letters in re.findall(r"([0-9])(-?)([a-z]*)", text):
        if int(digit) >= len(arrangements):
            raise RuleError(f"neighbour count {digit} is above {len(arrangements) - 1}")
        known = arrangements[int(digit)]
        for letter in letters:
            if letter not in known:
                allowed = f"the letters {''.join(sorted(known))}" if "" not in known else "no letters"
                raise RuleError(f"there is no arrangement {digit}{letter}; here {digit} takes {allowed}")
        chosen = set(known) - set(letters) if minus or not letters else set(letters)
        cases.update(*(known[letter] for letter in chosen))
    return frozenset(cases)


def spell(cases: frozenset[int], neighbourhood: Neighbourhood) -> str | None:
    """Return Golly's canonical spelling of a set of cases, or None if it isn't isotropic."""
    text = ""
    for count, known in enumerate(_arrangements(neighbourhood)):
        present = sorted(letter for letter, members in known.items() if members <= cases)
        absent = sorted(letter for letter, members in known.items() if not members & cases)
        if len(present) + len(absent) < len(known):
            return None
        if present:
            spellings = ("".join(present), "-" + "".join(absent) if absent else "")
            text += f"{count}{min(spellings, key=len)}"
    return text
