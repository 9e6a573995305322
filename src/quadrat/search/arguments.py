"""Checks of the arguments that several searches take."""

from collections.abc import Collection

from quadrat.counts import as_count
from quadrat.errors import QuadratError, quoted
from quadrat.store.objects import folded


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
