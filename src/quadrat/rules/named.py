"""Rules that are known by a name, and those that are put together from other rules."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from quadrat.errors import RuleError, quoted
from quadrat.rules import diagram, marked
from quadrat.rules.alternating import alternate
from quadrat.rules.coloured import parse_coloured
from quadrat.rules.etpca import parse_etpca
from quadrat.rules.margolus import parse_margolus
from quadrat.rules.neighbourhoods import CENTRE, MOORE, Offset
from quadrat.rules.nicknames import NICKNAMES
from quadrat.rules.partitioned import parse_espca, parse_partitioned
from quadrat.rules.range_notations import begins_with_range, parse_higher_range
from quadrat.rules.rule import BLACK, WHITE, Automaton, Colour, automaton_of
from quadrat.rules.rulestrings import parse_rulestring
from quadrat.rules.von_neumann import Hutton32, JvN29, Nobili32

ALIASES = {
    "Life": "B3/S23",
    "Conway": "B3/S23",
    "HighLife": "B36/S23",
    "DayAndNight": "B3678/S34678",
    "Seeds": "B2/S",
    "LifeWithoutDeath": "B3/S012345678",
    "34Life": "B34/S34",
    "2x2": "B36/S125",
    "AntiLife": "B0123478/S01234678",
    "Diamoeba": "B35678/S5678",
    "DryLife": "B37/S23",
    "EightLife": "B3/S238",
    "LongLife": "B345/S5",
    "Maze": "B3/S12345",
    "Morley": "B368/S245",
    "PedestrianLife": "B38/S23",
    "Replicator": "B1357/S1357",
    "Serviettes": "B234/S",
    "JustFriends": "B2-a/S12",
    "tlife": "B3/S2-i34q",
    "BriansBrain": "/2/3",
    "StarWars": "345/2/4",
    "WireWorld": "WireWorld",
    "LifeHistory": "LifeHistory",
    "LifeSuper": "LifeSuper",
    "LifeInvestigator": "LifeInvestigator",
    "JvN29": "JvN29",
    "Nobili32": "Nobili32",
    "Hutton32": "Hutton32",
    "Immigration": "Immigration",
    "QuadLife": "QuadLife",
    "Life4c": "QuadLife",
    "OctLife": "OctLife",
}
_OTHER_SPELLINGS = {
    "Conway's Life": "B3/S23",
    "Conway's Game of Life": "B3/S23",
    "Game of Life": "B3/S23",
    "DayNight": "B3678/S34678",
    "JvN-32": "Nobili32",
    "modJvN-32": "Hutton32",
}


class WireWorld(Automaton):
    """Brian Silverman's rule: 1 is an electron's head, 2 its tail and 3 wire."""

    name = "WireWorld"

    def __init__(self) -> None:
        def read(seen: tuple[int, int], cell: Offset, state: int) -> tuple[int, int]:
            return (state, 0) if cell == CENTRE else (seen[0], seen[1] + (state == 1))

        def outcome(seen: tuple[int, int]) -> int:
            centre, heads = seen
            return (0, 2, 3, 1 if heads in (1, 2) else 3)[centre]

        super().__init__(diagram.from_summaries(4, (0, 0), read, outcome), MOORE)

    @property
    def palette(self) -> tuple[Colour, ...]:
        return BLACK, WHITE, (86, 180, 233), (213, 94, 0)


class LifeHistory(marked.History):
    """Older pickles name this class, and hold less than a History does."""

    def __setstate__(self, state: object) -> None:
        life = parse_name("Life")
        assert life is not None
        super().__init__(life)


_SINGLE: dict[str, Callable[[], Automaton]] = {
    "WireWorld": WireWorld,
    "JvN29": JvN29,
    "Nobili32": Nobili32,
    "Hutton32": Hutton32,
}


def name_key(name: str) -> str:
    """Return what tells names apart. Case, spaces and a mark between two letters don't, but Conway-- is not Conway."""
    name = "".join(name.lower().replace("&", "and").split())
    return re.sub(r"(?<=[a-z0-9])[-_'\u2019](?=[a-z0-9])", "", name)


_BUILT_IN = {name_key(name): spelling for name, spelling in (ALIASES | _OTHER_SPELLINGS).items()}
_WITH_NICKNAMES = {name_key(name): spelling for name, spelling in NICKNAMES.items()} | _BUILT_IN
_SUFFIXES = tuple(family.family.lower() for family in marked.FAMILIES)


@lru_cache(maxsize=256)
def parse_name(text: str) -> Automaton | None:
    """Return the built-in rule of this name or spelling, in any letter case, or None if there is none."""
    return _parse(text, _BUILT_IN)


@lru_cache(maxsize=256)
def parse_nickname(text: str) -> Automaton | None:
    """Return the rule as `parse_name` does, but from LifeViewer's names too."""
    return _parse(text, _WITH_NICKNAMES)


def _parse(text: str, names: Mapping[str, str]) -> Automaton | None:
    text = names.get(name_key(text), text).strip()
    if text in _SINGLE:
        return _SINGLE[text]()
    if "|" in text:
        return _alternating(text, names)
    for family in marked.FAMILIES:
        # Only one suffix is taken off, so that a long row of them can't recurse without end.
        base = re.fullmatch(rf"(?i)(.+?)[-_ ]?{family.family}", text)
        if base and not base[1].lower().endswith(_SUFFIXES) and (plain := _parse(base[1], names)):
            return family(plain)
    if margolus := parse_margolus(text):
        return margolus
    if rule := parse_higher_range(text) or parse_espca(text):
        return automaton_of(rule)
    return parse_etpca(text) or parse_coloured(text) or parse_partitioned(text) or parse_rulestring(text)


def _alternating(text: str, names: Mapping[str, str]) -> Automaton:
    if text.count("|") > 1:
        raise RuleError("only two rules can alternate")
    halves = []
    for half in text.split("|"):
        if begins_with_range(half):
            # LifeViewer runs the halves of these in the other order, even at range 1.
            raise RuleError("rules in Larger than Life or HROT notation can't alternate")
        if not (automaton := _parse(half, names)):
            raise RuleError(f"{quoted(half)} is not a built-in rule, so it can't alternate")
        halves.append(automaton)
    return alternate(*halves)
