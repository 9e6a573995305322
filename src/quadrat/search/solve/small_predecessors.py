"""Listing the predecessors that have the fewest cells, for working backwards to a synthesis."""

from collections.abc import Iterator

from pysat.card import ITotalizer

from quadrat.analysis.cells import Cells
from quadrat.search.solve.box import whole_box
from quadrat.search.solve.request import Request
from quadrat.search.solve.sat import LoadedBox


def small_predecessors(request: Request, most_cells: int) -> Iterator[Cells]:
    """Yield predecessors of up to so many cells, roughly the smallest first. The target's corner is at the origin.

    None holds all the cells of an earlier one. A size at which the solver is slow is passed over, so this proves
    nothing. The solver's work is counted, so the list is the same on every machine.
    """
    loaded = LoadedBox(request, (0, 0), whole_box(request))
    box = loaded.box
    with ITotalizer(box.units.tolist(), most_cells, box.formula.variables) as counter:
        loaded.solver.append_formula(counter.cnf.clauses)
        is_over = counter.rhs
    # Proving that none is much smaller than its target would take most of the time.
    for population in range(len(request.target) // 2, min(most_cells + 1, len(is_over))):
        while loaded.solve([-is_over[population]]):
            literals = box.first_phase(loaded.solver.get_model())
            yield box.cells(literals)
            loaded.solver.add_clause((-literals[literals > 0]).tolist())
