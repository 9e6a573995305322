"""The starter catalog's synthesis steps, with the objects that they need and the costs that follow from them.

Their text is an export of every entry that has a cost, in which each line is followed by a line for each step that
makes it. Only an object that the rest of the starter catalog lacks has an origin. The text is our own, and the steps
are taken on trust, since checking their types would take longer than storing them.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple, replace

from quadrat.store import records
from quadrat.store.records import LineReader, Record, Step


def to_lines(priced: Iterable[Record]) -> Iterator[str]:
    """Yield the lines of the text, for the records that have a cost."""
    priced = list(priced)
    made = (record.steps for record in priced)
    for line in records.to_lines(replace(record, steps=()) for record in priced):
        yield line
        if line.startswith('{"key"'):
            yield from (json.dumps(astuple(step), separators=(",", ":")) + "\n" for step in next(made))


class ShippedSteps:
    def __init__(self, text: str) -> None:
        self._header, *self._lines = text.splitlines()

    def whole(self) -> list[Record]:
        """Return every record, with its steps. Those hold lists in place of tuples, so they are fit only for
        storing.
        """
        reader, found = LineReader(self._header), list[tuple[Record, list[Step]]]()
        for line in self._lines:
            if line.startswith("["):
                found[-1][1].append(Step(*json.loads(line)))
            elif record := reader.read(line):
                found.append((record, []))
        return [replace(record, steps=tuple(steps)) for record, steps in found]

    def records(self, holding: str) -> Iterator[Record]:
        """Yield the records whose lines hold some text, without their steps."""
        reader = LineReader(self._header)
        lines = (line for line in self._lines if line.startswith('{"rule"') or (line[0] == "{" and holding in line))
        return filter(None, map(reader.read, lines))
