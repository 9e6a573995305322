"""Rules that are spelt out in full: B3/S23 and its relatives, Generations, MAP and Wolfram numbers."""

import binascii
import re
from collections.abc import Callable
from functools import lru_cache

from quadrat.errors import RuleError
from quadrat.rules import hensel
from quadrat.rules.diagram import MAX_STATES
from quadrat.rules.life_circuit import BITS, CASES
from quadrat.rules.lifelike import Generations, TwoState
from quadrat.rules.neighbourhoods import CENTRE, HEXAGONAL, MOORE, NE, NW, SE, VON_NEUMANN, N, Neighbourhood, S

_NEIGHBOURHOODS = (VON_NEUMANN, HEXAGONAL, MOORE)
_MAP_LENGTHS = {6: VON_NEUMANN, 22: HEXAGONAL, 86: MOORE}
_COUNTS = r"(?:[0-9]-?[aceijkmnopqrtwyz]*)*"
_BIRTH, _SURVIVAL = rf"(?P<birth>{_COUNTS})", rf"(?P<survival>{_COUNTS})"
_FORMS = [
    rf"(?:g(?P<prefix>[0-9]+)[/_]?)?{body}(?P<early>[hv]?)(?:[/_][cg]?(?P<states>[0-9]+))?(?P<late>[hv]?)"
    for body in (
        rf"b{_BIRTH}(?:(?:[/_]s?|s){_SURVIVAL})?",
        rf"s{_SURVIVAL}(?:(?:[/_]b?|b){_BIRTH})?",
        rf"{_SURVIVAL}[/_]b?{_BIRTH}",
        rf"{_BIRTH}[/_]s{_SURVIVAL}",
        rf"(?=[0-9]){_SURVIVAL}b{_BIRTH}",
        rf"(?=[0-9]){_BIRTH}s{_SURVIVAL}",
    )
]


@lru_cache(maxsize=256)
def parse_rulestring(text: str) -> TwoState | Generations | None:
    """Return the rule that `text` spells, or None if it is in none of these notations."""
    text = "".join(text.split())
    if match := re.fullmatch(r"[Ww]([0-9]{1,9})", text):
        return _wolfram(int(match[1]))
    if text[:3].upper() == "MAP":
        return _map(text[3:])
    match = next(filter(None, (re.fullmatch(form, text.lower()) for form in _FORMS)), None)
    if not match or (match["early"] and match["late"]) or (match["prefix"] and match["states"]):
        return None
    suffix = (match["early"] + match["late"]).upper()
    neighbourhood = next(known for known in _NEIGHBOURHOODS if known.suffix == suffix)
    birth, survival = (hensel.parse(match[part] or "", neighbourhood) for part in ("birth", "survival"))
    ring = sum(BITS[cell] for cell in neighbourhood.ring)
    table = _table(lambda case: case & ring in (survival if case & BITS[CENTRE] else birth))
    automaton = with_states(two_state(table, neighbourhood), _states(match["prefix"] or match["states"]))
    for first, last in re.findall(r"(?=([0-9])-([0-9]))", text):
        if int(last) > int(first) + 1:
            automaton.caveat = f"{first}-{last} is not a run of counts: as in Golly, {text} is {automaton.name}"
    return automaton


def two_state(table: int, neighbourhood: Neighbourhood) -> TwoState:
    """Return the rule with this truth table, under its plainest name."""
    name = spelling(table, neighbourhood)
    family = "MAP" if name.startswith("MAP") else "isotropic" if re.search("[a-z]", name) else "Life-like"
    return TwoState(table, neighbourhood, name, family)


@lru_cache(maxsize=1024)
def spelling(table: int, neighbourhood: Neighbourhood) -> str:
    ring = sum(BITS[cell] for cell in neighbourhood.ring)
    birth, survival = (
        hensel.spell(frozenset(c for c in range(CASES) if not c & ~ring and table >> (c | centre) & 1), neighbourhood)
        for centre in (0, BITS[CENTRE])
    )
    if birth is None or survival is None:
        return _map_spelling(table, neighbourhood)
    return f"B{birth}/S{survival}{neighbourhood.suffix}"


def _table(lives: Callable[[int], bool]) -> int:
    return sum(1 << case for case in range(CASES) if lives(case))


def _states(digits: str | None) -> int:
    if digits and not (len(digits) < 9 and 2 <= int(digits) <= MAX_STATES):
        raise RuleError(f"a Generations rule has from 2 to {MAX_STATES} states, not {digits[:20]}")
    return int(digits or 2)


def with_states(plain: TwoState, states: int) -> TwoState | Generations:
    if states == 2:
        return plain
    if plain.table & 1:
        raise RuleError("a Generations rule can't have B0: its empty background would not stay empty")
    parts = re.fullmatch(r"B(.*)/S(.*?)([HV]?)", str(plain.name))
    name = f"{parts[2]}/{parts[1]}/{states}{parts[3]}" if parts else f"{plain.name}/{states}"
    return Generations(plain, states, name)


def _wolfram(number: int) -> TwoState:
    """Return the one-dimensional rule of a number.

    As in Golly, live cells stay, and each row grows from the one above.
    """
    if number > 255:
        raise RuleError("Wolfram numbers go from 0 to 255")
    if number % 2:
        raise RuleError("an odd Wolfram number turns the empty background on; only even ones can be run")
    above = BITS[NW] | BITS[N] | BITS[NE]
    table = _table(lambda case: bool(case & BITS[CENTRE] or number >> (case & above) // BITS[NE] & 1))
    return TwoState(table, MOORE, f"W{number}", "Wolfram")


def _map_positions(neighbourhood: Neighbourhood) -> list[int]:
    """Return which bit of a MAP string decides each of the 512 cases."""
    bits = sorted(BITS[cell] for cell in (CENTRE, *neighbourhood.ring))
    return [sum(1 << i for i, bit in enumerate(bits) if case & bit) for case in range(CASES)]


def _map(text: str) -> TwoState | Generations:
    # A slash is also a base64 digit, so only the length tells where the states begin.
    for length, neighbourhood in reversed(_MAP_LENGTHS.items()):
        if match := re.fullmatch(rf"([A-Za-z0-9+/]{{{length}}})(?:==)?(?:/([0-9]+))?", text):
            bits = "".join(f"{byte:08b}" for byte in binascii.a2b_base64(match[1] + "=="))
            table = sum(int(bits[at]) << case for case, at in enumerate(_map_positions(neighbourhood)))
            plain = TwoState(table, neighbourhood, _map_spelling(table, neighbourhood), "MAP")
            if neighbourhood == HEXAGONAL:
                plain.caveat = _order_caveat(plain)
            return with_states(plain, _states(match[2]))
    raise RuleError("MAP must be followed by 86 base64 digits (Moore), 22 (hexagonal) or 6 (von Neumann)")


def _order_caveat(plain: TwoState) -> str | None:
    """Return a warning if Golly runs another rule for this string.

    Golly's QuickLife and HashLife take a hexagonal MAP's rows from the bottom up.
    """
    exchanged = {NW: S, S: NW, N: SE, SE: N}

    def lives(case: int) -> bool:
        return bool(plain.table >> sum(BITS[exchanged.get(cell, cell)] for cell in BITS if case & BITS[cell]) & 1)

    theirs = _table(lives)
    if theirs == plain.table:
        return None
    return (
        f"{plain.name} is read row by row from the north-west, but Golly's QuickLife and LifeViewer read a "
        f"hexagonal MAP in another order; for the rule that Golly runs, give {_map_spelling(theirs, HEXAGONAL)}"
    )


def _map_spelling(table: int, neighbourhood: Neighbourhood) -> str:
    size = 2 << len(neighbourhood.ring)
    live = {at for case, at in enumerate(_map_positions(neighbourhood)) if table >> case & 1}
    data = sum(1 << (size - 1 - at) for at in live).to_bytes(size // 8, "big")
    return "MAP" + binascii.b2a_base64(data, newline=False).decode().rstrip("=")
