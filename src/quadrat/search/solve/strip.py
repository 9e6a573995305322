"""A request for a ship of any length, laid out for the compiled search.

The rows of all phases are merged into one sequence, a path. For a ship that moves up k rows in p generations, row y
of generation t comes at y * p + t * k. Where p and k have a common factor, that many rows share each such place,
and follow each other in order of time.
"""

import math

import numpy as np
from numpy.typing import NDArray

from quadrat.analysis.cells import Cells
from quadrat.errors import LimitError, QuadratError
from quadrat.rules import symmetry
from quadrat.search.solve.clauses import truth_table
from quadrat.search.solve.native.structs import EMPTY_PERIODS, ROW
from quadrat.search.solve.request import Request, prime_factors

# With wider rows, the lookahead of a single row can need more tables than memory holds.
MAX_WIDTH = 11


def width_of(request: Request) -> int:
    """Return the number of cells in a row that are free to choose. The first is the nearest to the middle."""
    return {"none": request.columns, "odd": (request.columns + 1) // 2}.get(request.symmetry, request.columns // 2)


def check(request: Request) -> None:
    automaton, (dx, dy) = request.automaton, request.headings[0]
    is_isotropic = automaton.has_square_cells and len(automaton.symmetries) == len(symmetry.SQUARE)
    if automaton.states > 2 or len(automaton.phases) > 1 or not is_isotropic:
        why = "in a two-state isotropic rule on squares whose background doesn't flash"
    elif request.is_anchored:
        why = "with none, odd, even or gutter symmetry"
    elif dx:
        why = "if it is orthogonal"
    elif abs(dy) == request.period:
        why = "if it is slower than light"
    elif width_of(request) > MAX_WIDTH:
        raise LimitError(
            f"a ship of any length can be sought in up to {MAX_WIDTH} columns, or {2 * MAX_WIDTH - 1} with odd "
            f"symmetry, {2 * MAX_WIDTH} with even and {2 * MAX_WIDTH + 1} with a gutter; for more, give a height",
            option="rows",
        )
    else:
        return
    raise QuadratError(
        f"a ship of any length can be sought only {why}; give a height to search in a box", option="rows"
    )


def rule_tables(request: Request) -> dict[str, NDArray[np.uint8] | NDArray[np.int32]]:
    """Return the fields of a `Strip` that say how rows evolve."""
    table = truth_table(request.automaton, [(x, y) for y in (-1, 0, 1) for x in (1, 0, -1)])
    width = width_of(request)
    rows = np.arange(1 << width, dtype=np.int32)
    # Of the two cells before a row, the further one matters only where the nearer one is a gutter.
    before = {"none": rows & 0, "odd": rows & 2, "even": (rows & 1) << 1, "gutter": rows & 1}[request.symmetry]
    flipped = np.array([int(f"{row:0{width}b}"[::-1], 2) for row in range(1 << width)], np.int32)
    # A ship ends by thinning out, so the emptiest rows are tried first.
    order = np.argsort(np.bitwise_count(rows), kind="stable")
    return {
        "cases": np.array([table >> case & 1 for case in range(512)], np.uint8),
        "widened": rows << 2 | before,
        "flipped": rows if request.is_mirrored else flipped,
        "order": order.astype(np.int32),
        "ranks": np.argsort(order).astype(np.int32),
    }


def speed_tables(request: Request) -> dict[str, NDArray[np.int64]]:
    """Return the fields of a `Strip` that say which rows of a path belong together."""
    period, distance = request.period, abs(request.headings[0][1])
    common = math.gcd(period, distance)

    def place(time: int) -> int:
        return time * distance + time % period // (period // common)

    offsets = np.zeros((period, 4), np.int64)
    for time in range(period):
        earlier = (place(time) - place(time - back) for back in (1, 2, 3))
        offsets[place(time) % period] = (period + place(time) - place(time + 1), *earlier)
    return {"offsets": offsets, "gaps": np.array([common // prime for prime in prime_factors(common)], np.int64)}


def cells_of(request: Request, path: NDArray[np.int32]) -> Cells:
    """Return the first phase of a path."""
    width, rows = width_of(request), path[EMPTY_PERIODS * request.period :: request.period] & ROW
    alive = np.zeros((len(rows), request.columns), bool)
    alive[:, request.columns - width :] = rows[:, None] >> np.arange(width) & 1
    ys, xs = np.nonzero(alive | alive[:, ::-1] if request.is_mirrored else alive)
    return np.column_stack([xs, ys, np.ones_like(xs)])
