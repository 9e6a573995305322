"""Reading a plain `quadrat run` without Typer, which takes as long to load as NumPy and the engine together.

Anything unusual or wrong is left to Typer, so help and errors have one source.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from quadrat.counts import parse_count, parse_size
from quadrat.errors import QuadratError


def _threads(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise QuadratError(text)
    return int(text)


_OPTIONS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "-g": ("generations", parse_count),
    "--generations": ("generations", parse_count),
    "-o": ("out", Path),
    "--output": ("out", Path),
    "--rule": ("rule", str),
    "--memory": ("memory", parse_size),
    "--threads": ("threads", _threads),
}


def plain_run(words: Sequence[str]) -> dict[str, Any] | None:
    """The arguments for `running.run`, or None."""
    rest, found = iter(words), dict[str, Any]()
    if next(rest, None) != "run":
        return None
    for word in rest:
        if word == "--json":
            found["as_json"] = True
            continue
        name, parse = _OPTIONS.get(word, ("pattern", str))
        text = next(rest, "") if word in _OPTIONS else word
        if not text or text.startswith("-") or name in found:
            return None
        try:
            found[name] = parse(text)
        except QuadratError:
            return None
    return found if {"pattern", "generations"} <= found.keys() and found.get("out") != Path("-") else None
