"""Steps in other people's files: Shinjuku lines, glider_synth's min_paths.txt, iso-shinjuku's tables, and sheets."""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from quadrat.analysis import ash
from quadrat.analysis import cells as arrays
from quadrat.analysis.cells import NOTHING, REACH, Cells
from quadrat.analysis.observer import Observer
from quadrat.errors import FormatError, quoted
from quadrat.formats import rle
from quadrat.store.records import Step
from quadrat.synthesis.steps import gliders as flight
from quadrat.synthesis.steps import replay
from quadrat.synthesis.steps.gliders import Glider
from quadrat.synthesis.steps.replay import NoStep

_NUMBER = "-?[0-9]{1,6}"
_PLACING = rf"(?:@({_NUMBER})([FLBRflbr])({_NUMBER}) ({_NUMBER}))?"
_SHINJUKU = re.compile(rf"(x[spq]\w+)?(?:\+([0-9]{{1,6}}))?>([-0-9 ]*/[-0-9 /]*){_PLACING}>(x[spq]\w+)?")
_MIN_PATH = re.compile(r"(0|x[spq]\w+);(0|x[spq]\w+);[0-9]+;([-0-9,]*);([-0-9,]*);([-0-9,]*);([-0-9,]*);[-0-9,]+")
_COLUMNS = ("input", "rle", "cost", "output")
_ROW = re.compile(r"(x[spq]\w+|0)?,((?:[0-9]{0,6}[bo$])+)!?,([0-9]{1,6})?,(x[spq]\w+)")
# A table's header is looked for in so many lines, of up to so many characters.
_MOST_TITLE_LINES, _LONGEST_HEADER = 30, 1000
_LINE = re.compile(rf"(?m)^[ \t]*(?:{_SHINJUKU.pattern}|{_MIN_PATH.pattern})")
# In a min_paths line, each field's gliders are this one, which goes north-west, reflected by these signs.
_NORTH_WEST = np.array([(0, 0, 1), (1, 0, 1), (2, 0, 1), (0, 1, 1), (1, 2, 1)])
_REFLECTIONS = ((-1, 1, 1), (-1, -1, 1), (1, -1, 1), (1, 1, 1))
_LETTERS = {
    **{"F": (1, 0, 0, 1), "L": (0, 1, -1, 0), "B": (-1, 0, 0, -1), "R": (0, -1, 1, 0)},
    **{"f": (1, 0, 0, -1), "b": (-1, 0, 0, 1), "r": (0, 1, 1, 0), "l": (0, -1, -1, 0)},
}
_SHEET_GENERATIONS, _WINDOW = 600, 32
# Once every glider has met something, a sheet is run only until nothing else has met for this long.
_QUIET = 150
# Products that lie this close may be meant as one constellation.
_GAPS = (4, 9)


def lines_in(text: str) -> list[tuple[int, str]]:
    """Return the number of each line that should be a step, and that line as `from_line` takes it.

    The list is empty if the text is no list of steps.
    """
    numbered = ((number, line) for number, line in enumerate(text.split("\n"), 1) if re.match(r"\s*[^\s#]", line))
    if _LINE.search(text):
        return list(numbered)
    for number, line in itertools.islice(numbered, _MOST_TITLE_LINES):
        header = [cell.lower() for cell in _cells_of_row(line[:_LONGEST_HEADER])]
        if {"rle", "output"} <= set(header):
            return _rows(numbered, header)
        if _ROW.fullmatch(",".join(_cells_of_row(line)[: len(_COLUMNS)])):
            return _rows([(number, line), *numbered], list(_COLUMNS))
    return []


def _cells_of_row(line: str) -> list[str]:
    """Split a row at its commonest separator. No cell that a step needs has a separator in it."""
    return [cell.strip().strip('"').strip() for cell in line.split(max(",;\t|", key=line.count))]


def _rows(numbered: Iterable[tuple[int, str]], header: list[str]) -> list[tuple[int, str]]:
    """Return a table's rows with commas between the usual columns. Empty rows and repeated headers are left out."""
    rows = []
    for number, line in numbered:
        cells = _cells_of_row(line.lower())
        if any(cells) and cells != header:
            named = dict(zip(header, cells, strict=False))
            rows.append((number, ",".join(named.get(column, "") for column in _COLUMNS)))
    return rows


def from_line(line: str, observer: Observer, source: str) -> Step:
    """Replay a line of any of the three formats. It must make the output that it names."""
    if row := _ROW.fullmatch(line):
        step, output = _from_row(row, observer, source), row[4]
    else:
        if shinjuku := _SHINJUKU.fullmatch(line.strip()):
            code, phase, gliders, output = _shinjuku(shinjuku)
        elif min_path := _MIN_PATH.fullmatch(line.strip()):
            code, phase, gliders, output = _min_path(min_path)
        else:
            raise FormatError(f"{quoted(line)} is not a Shinjuku line, one of min_paths, or input,rle,cost,output")
        step = replay.replay(replay.cycle_of(code, observer).at(phase), gliders, observer, source)
    if not _is_same(output, step.output, observer):
        raise NoStep(f"it makes {step.output}, not {output or 'nothing'}")
    return step


def _is_same(stated: str, code: str, observer: Observer) -> bool:
    """Say whether an apgcode from a file names the object whose least apgcode is `code`. Either may name nothing."""
    if stated in ("", "0", "xs0_0"):
        return not code
    return stated == code or replay.placed(replay.cycle_of(stated, observer), observer)[0] == code


def _from_row(row: re.Match[str], observer: Observer, source: str) -> Step:
    """Replay `INPUT,RLE,COST,OUTPUT`, whose RLE has the gliders and the input. The cost and input must be as stated."""
    code, runs, cost, _ = row.groups()
    most = replay.MAX_CELLS + 5 * replay.MAX_GLIDERS
    if sum(int(length or 1) for length in re.findall("([0-9]*)o", runs)) > most:
        raise NoStep(f"a step has at most {most:,} cells")
    gliders, target = _gliders_among(np.column_stack(rle.decode_runs(runs, observer.rule)))
    if cost and int(cost) != len(gliders):
        raise NoStep(f"its cost is given as {cost}, but it has {len(gliders)} gliders that stand clear")
    step = replay.replay(target, gliders, observer, source)
    if code and not _is_same(code, step.input, observer):
        raise NoStep(f"its input is {step.input or 'nothing'}, not {code}")
    return step


def _shinjuku(line: re.Match[str]) -> tuple[str, int, list[Glider], str]:
    """Read `INPUT[+phase]>SE/SW/NW/NE[@<time><letter><dx> <dy>]>OUTPUT`, whose fields have pairs of time and lane."""
    code, phase, salvos, delay, letter, dx, dy, output = line.groups()
    fields = [pairs for field in salvos.split("/") if (pairs := _pairs(field.split())) is not None]
    if len(fields) != 4 or salvos.count("/") != 3:
        raise FormatError(f"{quoted(line[0])} is not a Shinjuku line")
    gliders = [(d, lane, time + int(delay or 0)) for d, pairs in enumerate(fields) for time, lane in pairs]
    gliders = flight.moved(gliders, _LETTERS[letter or "F"], int(dx or 0), int(dy or 0))
    return code or "", int(phase or 0), gliders, output or ""


def _min_path(line: re.Match[str]) -> tuple[str, int, list[Glider], str]:
    """Read `INPUT;OUTPUT;phase;NE;SE;SW;NW;placing`, whose fields have pairs of a shift in x and an age.

    Where the output lies is found by replaying, so its phase and placing are not needed.
    """
    code, output, *salvos = line.groups()
    gliders = []
    for salvo, signs in zip(salvos, _REFLECTIONS, strict=True):
        if (pairs := _pairs(salvo.split(",") if salvo else [])) is None:
            raise FormatError(f"{quoted(line[0])} is not a line of min_paths")
        for dx, age in pairs:
            found = flight.recognised(arrays.shifted(_NORTH_WEST * signs, dx, 0))
            assert found is not None
            gliders.append((found[0], found[1], found[2] - age))
    return code.removeprefix("0"), 0, gliders, output.removeprefix("0")


def _pairs(words: list[str]) -> list[tuple[int, int]] | None:
    """Return some words as pairs of numbers, or None if they are not."""
    if len(words) % 2 or not all(re.fullmatch(_NUMBER, word) for word in words):
        return None
    return list(zip(map(int, words[::2]), map(int, words[1::2]), strict=True))


def to_line(step: Step) -> str:
    """Return a step as a Shinjuku line."""
    fields = (" ".join(f"{time} {lane}" for d, lane, time in step.gliders if d == direction) for direction in range(4))
    return f"{step.input}>{'/'.join(fields)}>{step.output}"


def from_sheet(cells: Cells, observer: Observer, source: str) -> Iterator[Step]:
    """Yield the steps of a sheet. Whatever acts together is a step if it replays alone.

    Pictures of results, and labels, are passed over.
    """
    gliders, others = _taken_apart(cells, observer)
    if not gliders:
        raise NoStep("it has no gliders")
    if len(others) <= 1 and len(gliders) <= 4 and len(cells) == 5 * len(gliders) + sum(map(len, others)):
        with suppress(NoStep):
            yield _single_step(gliders, others, observer, source)
            return
    units = [*flight.cells_of(gliders).reshape(-1, 5, 3), *others]
    causal, spatial = _groups(units, len(gliders), observer)
    taken: list[frozenset[int]] = []
    reason = "its gliders meet nothing, or are touching already"
    for group in [*sorted(causal, key=len, reverse=True), *spatial]:
        own = [gliders[unit] for unit in sorted(group) if unit < len(gliders)]
        if own and group not in taken and not any(group < other for other in taken):
            try:
                target = np.concatenate([NOTHING, *(units[unit] for unit in group if unit >= len(gliders))])
                yield replay.replay(target, own, observer, source)
                taken.append(group)
            except NoStep as fault:
                reason = str(fault)
    if not taken:
        raise NoStep(f"no step was found in it: {reason}")


def _single_step(gliders: list[Glider], others: list[Cells], observer: Observer, source: str) -> Step:
    """Return the step of a few gliders and at most one object.

    The object is their input, unless it is a picture of just what they make alone.
    """
    step = replay.replay(np.concatenate([NOTHING, *others]), gliders, observer, source)
    if others:
        with suppress(NoStep):
            alone = replay.replay(NOTHING, gliders, observer, source)
            if alone.output == step.input != step.output:
                return alone
    return step


def _gliders_among(cells: Cells) -> tuple[list[Glider], Cells]:
    """Return the gliders that touch no other cell, and the rest of the cells."""
    gliders, rest = [], [NOTHING]
    for island in arrays.clusters(cells, 1):
        if len(island) == 5 and (glider := flight.recognised(island)):
            gliders.append(glider)
        else:
            rest.append(island)
    return gliders, arrays.ordered(np.concatenate(rest))


def _taken_apart(cells: Cells, observer: Observer) -> tuple[list[Glider], list[Cells]]:
    """Return a sheet's gliders, and the other periodic things in it."""
    gliders, rest = _gliders_among(cells)
    if not len(rest):
        return gliders, []
    others = []
    for group in ash.apart(rest, observer, _WINDOW):
        parts = [group] if observer.cycle(group, replay.LONGEST_PERIOD) else arrays.clusters(group)
        others += [part for part in parts if observer.cycle(part, replay.LONGEST_PERIOD)]
    return gliders, others


def _groups(units: list[Cells], gliders: int, observer: Observer) -> tuple[list[frozenset[int]], list[frozenset[int]]]:
    """Return the sets of units that have come within reach of one another, and the sets that end up near.

    The first so many units are gliders.
    """
    cells, owners = np.concatenate(units), np.repeat(np.arange(len(units)), [len(unit) for unit in units])
    groups = {unit: frozenset([unit]) for unit in range(len(units))}
    met: dict[frozenset[int], None] = {}

    def joined(labels: list[int], owners: list[int], groups: dict[int, frozenset[int]]) -> list[frozenset[int]]:
        changed = []
        for _, pairs in itertools.groupby(sorted(set(zip(labels, owners, strict=True))), key=lambda pair: pair[0]):
            if len(parts := {groups[owner] for _, owner in pairs}) > 1:
                groups |= dict.fromkeys(whole := frozenset[int]().union(*parts), whole)
                changed.append(whole)
        return list(dict.fromkeys(groups[min(whole)] for whole in changed))

    quiet = 0
    for frame in observer.frames(cells, _SHEET_GENERATIONS):
        labels = arrays.cluster_labels(np.concatenate([cells, frame]), REACH)
        before, heirs = labels[: len(cells)], np.zeros(labels.max(initial=0) + 1, np.int64)
        heirs[before] = owners
        # Only a cluster whose cells have different owners can join groups, and most have one.
        newly = []
        if len(shared := before[heirs[before] != owners]):
            mixed = np.isin(before, shared)
            newly = joined(before[mixed].tolist(), owners[mixed].tolist(), groups)
        met |= dict.fromkeys(newly)
        quiet = 0 if newly else quiet + 1
        cells, owners = frame, heirs[labels[len(cells) :]]
        is_over = quiet >= _QUIET and all(len(groups[glider]) > 1 for glider in range(gliders))
        if is_over or len(cells) > 20 * replay.MAX_CELLS:
            break
    near = (joined(arrays.cluster_labels(cells, gap).tolist(), owners.tolist(), dict(groups)) for gap in _GAPS)
    vanished = set(groups.values()) - {groups[owner] for owner in set(owners.tolist())}
    return list(met), [*itertools.chain(*near), *_cleanups(units, gliders, sorted(vanished, key=min))]


def _cleanups(units: list[Cells], gliders: int, vanished: list[frozenset[int]]) -> Iterator[frozenset[int]]:
    """Yield each set of units that only clears some objects away, with the nearest other object, if that is close."""
    for group in vanished:
        cleared = np.concatenate([NOTHING, *(units[unit] for unit in group if unit >= gliders)])
        others = [unit for unit in range(gliders, len(units)) if unit not in group]
        if len(cleared) and others:
            gap, nearest = min((abs(units[u][:, None, :2] - cleared[:, :2]).max(axis=2).min(), u) for u in others)
            if gap <= max(_GAPS):
                yield group | {nearest}
