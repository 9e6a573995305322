"""Finding the kept run that helps a new one most: one of the same pattern, or of the pattern before an edit."""

from quadrat.hashlife import algebra
from quadrat.hashlife.memo import edits, folder, records
from quadrat.hashlife.memo.edits import Way
from quadrat.hashlife.memo.envelopes import moved
from quadrat.hashlife.memo.origin import Origin, Outcome
from quadrat.hashlife.memo.records import Record
from quadrat.progress import Progress

# An edit changes the population by at most so many cells, or else by at most this share.
_EDIT_CELLS, _EDIT_SHARE = 1000, 1 / 16
# Of the files that lack the pattern's fingerprint, so many have their first lines read, and so many are read whole.
_MOST_GLANCES, _MOST_TRIES = 32, 2


def recall(origin: Origin, least: int, most: int, progress: Progress | None) -> Outcome | None:
    """Return what the origin becomes after `least` to `most` generations, as many as the memo can help with."""
    tries = _MOST_TRIES
    for record in _candidates(origin, least, most):
        ways = _ways_from(origin, record)
        if ways and record.file.fingerprint != origin.summary.fingerprint:
            if not tries:
                continue
            tries -= 1
        for way in ways:
            if outcome := way(origin, record, progress):
                folder.mark_used(record.file)
                return outcome
    return None


def _ways_from(origin: Origin, record: Record) -> list[Way]:
    """Return the ways in which a record may help, going by its first line alone."""
    ways: list[Way] = [_same] if _may_be_same(origin, record) else []
    return ways if origin.grid else ways + edits.ways_from(origin, record)


def _candidates(origin: Origin, least: int, most: int) -> list[Record]:
    """Return the records of patterns that are like the origin, the longest runs first, and then the likest."""
    try:
        files = [file for file in folder.files(origin.key) if file.is_whole]
    except OSError:
        return []
    if not files:
        return []
    population, fingerprint = origin.summary
    margin = max(_EDIT_CELLS, _EDIT_SHARE * population)
    alike = [file for file in files if file.fingerprint != fingerprint and abs(file.population - population) <= margin]
    alike.sort(key=lambda file: (abs(file.population - population), -file.milliseconds))
    chosen = [file for file in files if file.fingerprint == fingerprint] + alike[:_MOST_GLANCES]
    found = [record for record in map(records.record_in, chosen) if record and least <= record.generations <= most]
    return sorted(found, key=lambda record: -record.generations)


def _may_be_same(origin: Origin, record: Record) -> bool:
    (x, y, *size), (kept_x, kept_y, *kept_size) = origin.box, record.box
    is_as_large = size == kept_size and record.file.population == origin.summary.population
    return is_as_large and origin.can_move(x - kept_x, y - kept_y)


def _same(origin: Origin, record: Record, _: Progress | None) -> Outcome | None:
    """Return the record's outcome, if its pattern is the origin's, cell for cell, wherever it lay."""
    dx, dy = origin.box[0] - record.box[0], origin.box[1] - record.box[1]
    if not (body := records.body_of(record, origin.universe)):
        return None
    start, tree = algebra.shifted(body.start(), dx, dy), origin.tree
    with origin.universe.working():
        # The two have one box, so the window leaves nothing out.
        if algebra.window(start, tree.x, tree.y, tree.level).root != tree.root:
            return None
    end = algebra.shifted(body.end(), dx, dy)
    return Outcome(end, record.generations, moved(record.envelope, dx, dy), record.seconds)
