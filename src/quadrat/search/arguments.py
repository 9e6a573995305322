"""Checks of the arguments that several searches take."""

import re
from collections.abc import Collection

from quadrat.counts import as_count
from quadrat.errors import QuadratError, quoted
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.neighbourhoods import Offset
from quadrat.rules.rule import Automaton
from quadrat.store.objects import folded

_SPEED = re.compile(
    r"(?:\((?P<far>\d{1,9}),(?P<aside>\d{1,9})\)|(?P<cells>\d{0,9}))c(?:/(?P<period>\d{1,9}))?"
    r"(?P<way>|o|orthogonal|d|diagonal|oblique)",
    re.ASCII,
)


def one_of(names: Collection[str], given: object, refusal: str) -> str:
    """Return the name that is meant, whatever its letter case and separators. `refusal` begins the message if none."""
    for name in names:
        if folded(name) == folded(str(given)):
            return name
    *others, last = names
    raise QuadratError(f"{refusal} {', '.join(others)} or {last}, not {quoted(str(given))}")


def within(option: str, given: int | str, least: int, most: int, noun: str | None = None) -> int:
    """Return a count, which may be text like 1e6, once it is known to be from `least` to `most`."""
    noun = noun or option.replace("max_", "the maximum ").replace("min_", "the least ")
    if not least <= (number := as_count(given, noun)) <= most:
        raise QuadratError(f"{noun} must be from {least:,} to {most:,}", option=option)
    return number


def parse_speed(speed: str, automaton: Automaton) -> tuple[int, Offset]:
    """Return a speed's period, and one displacement. That is straight up if the speed is orthogonal."""
    parts = _SPEED.fullmatch("".join(str(speed).lower().split()))
    if not parts or (parts["way"] == "oblique" and not parts["far"]):
        raise QuadratError(f"{quoted(str(speed))} is not a speed; write it like 2c/5, c/4 diagonal or (2,1)c/6")
    period = int(parts["period"] or 1)
    if parts["far"]:
        x, y = int(parts["far"]), int(parts["aside"])
    elif parts["way"].startswith("d"):
        # On hexagons and triangles, the nearest cell along a diagonal is at (2, 1), which is two steps away.
        x = int(parts["cells"] or 1)
        if x % 2 and not automaton.has_square_cells:
            raise QuadratError(
                f"on a {automaton.lattice} lattice a diagonal step counts as 2, "
                f"so write {2 * x}c/{2 * period} diagonal",
                option="speed",
            )
        y = x if automaton.has_square_cells else x // 2
    else:
        x, y = int(parts["cells"] or 1), 0
    if not period or not (x or y):
        raise QuadratError(f"{quoted(speed)} is not a ship's speed, since it has a zero in it", option="speed")
    images = sorted(motion(x, y) for motion in automaton.motions)
    if min(max(map(abs, image)) for image in images) > period:
        raise QuadratError(f"{quoted(speed)} is faster than light", option="speed")
    return period, next((image for image in images if image[0] == 0), (x, y))


def checked_pattern(pattern: Pattern) -> Pattern:
    """Return a pattern, once it is known to be one and not to be empty."""
    if not isinstance(pattern, Pattern):
        raise QuadratError(f"give a Pattern, as from quadrat.load, not {type(pattern).__name__}")
    if not pattern.population:
        raise QuadratError("the pattern is empty")
    return pattern


def finds_wanted(limit: int | str, most: int) -> int:
    """Return how many finds a search may give, where a limit of 0 asks for all."""
    return within("limit", limit, 0, most, "the limit of finds") or most
