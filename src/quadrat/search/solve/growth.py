"""Growing the box from within, so that a larger box never makes a small answer hard to find.

Beside the search of the whole box, one task goes through ever larger windows in it. It only hastens finds: the search
is complete when the whole box has been searched, wherever this task has got to.
"""

import itertools

from quadrat.search.solve import backtracking
from quadrat.search.solve.box import Window, whole_box
from quadrat.search.solve.request import Request

# A formula of no more cells than this, over all its phases, is solved at once.
FEW_CELLS = 100
# A box with more than this is seldom searched through in seconds, and even loading its formula takes some.
_MANY_CELLS = 400
_LEAST_SIDE = 3


def _cell_count(request: Request) -> int:
    xs, ys = whole_box(request)
    return len(xs) * len(ys) * request.period


def head_start(request: Request) -> float:
    """Return how many times as long as any other the first turn of growing is."""
    return 2.5 if _cell_count(request) > _MANY_CELLS and backtracking.applies(request) else 1


def windows(request: Request) -> list[Window]:
    """Return the windows, the smallest first. They hold the live fixed cells, and keep the box's symmetry."""
    box, is_centred, found = whole_box(request), request.symmetry != "none", []
    if _cell_count(request) <= FEW_CELLS:
        return []
    live, cores = request.live_cells, []
    for axis, lines in enumerate(box):
        ends = live[:, axis].tolist() or [len(lines) // 2]
        if is_centred:
            # A diagonal and a quarter turn exchange the two axes.
            if len(box[0]) == len(box[1]):
                ends += live[:, 1 - axis].tolist()
            ends += [len(lines) - 1 - end for end in ends]
        cores.append((min(ends), max(ends) + 1))
    for step in itertools.count():
        before, after = (step, step) if is_centred else (step // 2, (step + 1) // 2)
        xs, ys = (lines[max(start - before, 0) : stop + after] for lines, (start, stop) in zip(box, cores, strict=True))
        if (xs, ys) == box:
            break
        if max(len(xs), len(ys)) >= _LEAST_SIDE and (xs, ys) not in found:
            found.append((xs, ys))
    # The whole box is worth a second search only by another method.
    return [*found, box] if backtracking.applies(request) else found
