"""The files in steps/, which hold the shipped steps as Shinjuku lines."""

from collections.abc import Iterable
from pathlib import Path

import quadrat
from quadrat import files
from quadrat.store.records import Step
from quadrat.synthesis.steps import gliders, step_files

FOLDER = Path(__file__).with_name("steps")
LIFE = gliders.observer_for(quadrat.load_rule("Life"))


def lines(pattern: str = "*.sjk") -> list[str]:
    """Return the lines of the files whose names match, each once."""
    every = (line for path in sorted(FOLDER.glob(pattern)) for line in path.read_text().splitlines())
    return list(dict.fromkeys(line for line in every if line and not line.startswith("#")))


def read(pattern: str = "*.sjk") -> list[Step]:
    """Return the steps of the files whose names match, each replayed."""
    return [step_files.from_line(line, LIFE, "") for line in lines(pattern)]


def write(name: str, steps: Iterable[Step]) -> None:
    """Replace a file with some steps."""
    _write_lines(name, map(step_files.to_line, steps))


def add(name: str, steps: Iterable[Step]) -> None:
    """Add some steps to a file."""
    _write_lines(name, [*lines(name), *map(step_files.to_line, steps)])


def _write_lines(name: str, unordered: Iterable[str]) -> None:
    ordered = sorted(set(unordered), key=lambda line: line.split(">")[::-1])
    with files.replacing(FOLDER / name) as stream:
        stream.write("".join(f"{line}\n" for line in ordered).encode())
