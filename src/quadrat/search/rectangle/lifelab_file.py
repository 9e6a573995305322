"""LifeLab's "Last Search" file, which says how far a rectangle search has got."""

from pathlib import Path

from quadrat import files
from quadrat.errors import QuadratError, warn
from quadrat.formats import lifelab
from quadrat.rules.lookup import find_rule
from quadrat.search.rectangle import request
from quadrat.search.rectangle.request import Request
from quadrat.store import jobs
from quadrat.store.database import Database
from quadrat.store.jobs import Position


def check(path: Path, asked: Request) -> None:
    """Refuse a search that the file can't hold, or a file that can't be written, before the work begins."""
    if not lifelab.can_hold(asked.rule.name):
        raise QuadratError(
            f"LifeLab's file holds only Life-like rules, not {asked.rule.name}; a search continues without one"
        )
    files.check_writable(path)


def write(path: Path, asked: Request, current: int, tested: int) -> None:
    generation = asked.min_lifespan if asked.kind == "methuselah" else asked.max_generation
    box, last = (asked.cells, asked.rows, asked.columns), _last_counted(asked, current)
    text = lifelab.write(lifelab.LastSearch(asked.kind, asked.rule.name, generation, *box, current, tested, last))
    with files.replacing(path) as stream:
        stream.write(text.encode())


def read(database: Database, path: Path) -> tuple[Request, Position, bool]:
    """Return a file's search, the position to go on from, and whether the file counts in our own order."""
    with files.naming(path):
        file = lifelab.read(files.decode(files.read_bytes(path)))
        most, least = (None, file.max_generation) if file.kind == "methuselah" else (file.max_generation, None)
        asked = request.checked(find_rule(file.rule), file.kind, file.rows, file.columns, file.cells, most, least)
    total, position = asked.space.total, Position()
    counted = 0 <= file.unique <= file.current <= total
    is_ours = counted and tuple(sorted(file.last)) == _last_counted(asked, file.current)
    if is_ours or (counted and file.current == total):
        position = Position(file.current, {"tested": file.unique})
    stored = database.read(jobs.position, asked.specification)
    # The catalog knows the finds too, and is ahead if the search was killed between the two writes.
    if stored.tallies and stored.done >= position.done:
        return asked, stored, is_ours
    if position.done != file.current:
        warn(f"{path} counts patterns in another order, so the search starts again in order to miss none")
    return asked, position, is_ours


def _last_counted(asked: Request, current: int) -> tuple[tuple[int, int], ...]:
    """Return the row and column of each cell of the pattern before the one numbered `current`."""
    if not current:
        return ()
    return tuple(divmod(slot, asked.columns) for slot in asked.space.pattern(current - 1)[0])
