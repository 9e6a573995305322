"""The records from which a page can bring its view back, after a reload or on another server.

A record is a request. Wherever repeating the user's own request could be slow, or could give other cells, the record
holds a snapshot of the cells instead. static/viewer/journal.js keeps the records in the browser.
"""

import base64
import gzip
import io
import json
import time
from functools import lru_cache
from typing import Any

from quadrat import files
from quadrat.counts import to_digits
from quadrat.errors import FormatError
from quadrat.formats import macrocell
from quadrat.formats.source import Source
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.grid import parse_grid
from quadrat.rules.lookup import defined_rule
from quadrat.rules.rule import Rule, file_text_of, grid_of, name_without_grid, on_grid
from quadrat.rules.rulefile import definition

Message = dict[str, Any]

# While a pattern plays, a snapshot is taken after this much running, or if that is longer, after so many times what
# the last snapshot took. So bringing a view back never has to run it for long.
SNAPSHOT_SECONDS, _RUNNING_TO_A_SNAPSHOT = 1.0, 5


def snapshot_of(pattern: Pattern) -> str:
    """Return text that holds a pattern's cells, place, generation and rule, and needs no file or catalog."""
    rule = pattern.rule
    rule_file = definition(rule) if file_text_of(rule) else None
    parts = [name_without_grid(rule), rule_file, str(grid_of(rule) or ""), "".join(macrocell.write(pattern))]
    return base64.b64encode(gzip.compress(json.dumps(parts).encode(), 1)).decode()


def pattern_from(snapshot: str) -> Pattern:
    """Return the pattern that a snapshot holds."""
    try:
        name, rule_file, grid, cells = json.loads(
            files.read_limited(gzip.GzipFile(fileobj=io.BytesIO(base64.b64decode(snapshot))))  # type: ignore[arg-type]
        )
    except (ValueError, OSError, EOFError):
        raise FormatError("the cells that the browser kept are damaged") from None
    source = Source("the kept cells", override=lambda _: _rule(name, rule_file, grid))
    return next(macrocell.read(cells, source))()


@lru_cache(maxsize=4)
def _rule(name: str, rule_file: str | None, grid: str) -> Rule:
    rule = defined_rule(name, rule_file)
    return on_grid(rule, parse_grid(grid)) if grid else rule


class Recorder:
    """Makes the records of a view's moves in time, and decides which of them get a snapshot."""

    def __init__(self) -> None:
        self._ran, self._due = 0.0, SNAPSHOT_SECONDS

    def after_running(self, pattern: Pattern, seconds: float) -> Message:
        """Return the record of having reached this pattern, which took so many seconds."""
        self._ran += seconds
        if self._ran >= self._due:
            return self.with_snapshot(pattern)
        return {"do": "goto", "generation": to_digits(pattern.generation)}

    def with_snapshot(self, pattern: Pattern) -> Message:
        """Return a record that reaches this pattern without running anything."""
        began = time.monotonic()
        snapshot = snapshot_of(pattern)
        self._ran, self._due = 0.0, max(SNAPSHOT_SECONDS, _RUNNING_TO_A_SNAPSHOT * (time.monotonic() - began))
        return {"do": "goto", "snapshot": snapshot}
