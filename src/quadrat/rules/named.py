"""Rules that are known by a name."""

from functools import lru_cache

from quadrat.rules import diagram
from quadrat.rules.coloured import parse_coloured
from quadrat.rules.etpca import parse_etpca
from quadrat.rules.neighbourhoods import CENTRE, MOORE, Offset
from quadrat.rules.rule import BLACK, WHITE, Automaton, Colour
from quadrat.rules.rulestrings import parse_rulestring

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
    "Immigration": "Immigration",
    "QuadLife": "QuadLife",
    "Life4c": "QuadLife",
    "OctLife": "OctLife",
}
_OTHER_SPELLINGS = {"conwayslife": "B3/S23", "gameoflife": "B3/S23", "daynight": "B3678/S34678"}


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


class LifeHistory(Automaton):
    """Life in the odd states. 2 was once alive, 3 to 5 are marked, and 6 kills what touches it."""

    name = "LifeHistory"

    def __init__(self) -> None:
        def read(seen: tuple[int, int, bool], cell: Offset, state: int) -> tuple[int, int, bool]:
            centre, live, walled = seen
            return (state, 0, False) if cell == CENTRE else (centre, live + state % 2, walled or state == 6)

        def outcome(seen: tuple[int, int, bool]) -> int:
            centre, live, walled = seen
            if centre % 2:
                return centre if live in (2, 3) and not walled else 2 if centre == 1 else 4
            return {0: 1, 2: 1, 4: 3, 6: 6}[centre] if live == 3 else centre

        super().__init__(diagram.from_summaries(7, (0, 0, False), read, outcome), MOORE)

    @property
    def palette(self) -> tuple[Colour, ...]:
        return BLACK, (0, 200, 130), (0, 50, 110), WHITE, (213, 94, 0), (240, 228, 66), (110, 110, 110)


@lru_cache(maxsize=256)
def parse_name(text: str) -> Automaton | None:
    """The built-in rule of this name, in any letter case; None if there is none."""
    key = "".join(character for character in text.lower().replace("&", "and") if character not in " '-_")
    text = ({alias.lower(): name for alias, name in ALIASES.items()} | _OTHER_SPELLINGS).get(key, text)
    for special in (WireWorld, LifeHistory):
        if text == special.name:
            return special()
    return parse_etpca(text) or parse_coloured(text) or parse_rulestring(text)
