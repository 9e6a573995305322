"""Checking what a solver found by running it, and taking from it the object that was asked for."""

from dataclasses import dataclass

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Cells
from quadrat.analysis.fate import Periodic
from quadrat.analysis.separation import separate
from quadrat.analysis.simulator import Cycle, Observer
from quadrat.catalog import entries
from quadrat.properties import Identity, Origin, key_of
from quadrat.search.solve.request import Request, mirrored
from quadrat.store.records import Record


@dataclass(frozen=True)
class Verified:
    """This is a find that has been run. A predecessor is no object, so it has no identity and no records."""

    key: str
    cells: Cells
    identity: Identity | None
    records: list[Record]


class Verifier:
    """A verifier runs finds. It holds an `Observer`, so each thread needs its own."""

    def __init__(self, request: Request) -> None:
        self._request, self._rule = request, entries.rule_of(request.rule)
        self._observer = Observer(self._rule, request.parity)

    def verified(self, cells: Cells) -> Verified:
        """A solver's answer that fails here is a fault in the solver, and must not be passed over."""
        request = self._request
        if request.kind == "predecessor":
            later = arrays.to_pattern(cells, self._rule, request.parity).advanced(request.period)
            if not np.array_equal(arrays.of_pattern(later), request.target_cells):
                raise AssertionError(f"a solver's answer is no predecessor: {arrays.to_rle(cells, self._rule)}")
            return Verified(key_of(str(cells.tolist())), cells, None, [])
        analysis = self._analysis(cells)
        if not self._is_wanted(analysis):
            raise AssertionError(f"a solver's answer is not what was asked for: {arrays.to_rle(cells, self._rule)}")
        while part := self._wanted_part(analysis):
            analysis = part
        records = entries.own_records(analysis, origins=(Origin(source="solve"),))
        return Verified(records[0].key, analysis.listed(), analysis.identity, records)

    def phases(self, cells: Cells) -> list[Cells]:
        """Return the phases of a verified object, where they lie."""
        cycle = self._observer.cycle(cells, self._request.period)
        assert cycle is not None
        return [cycle.at(time) for time in range(self._request.period)]

    def _analysis(self, cells: Cells) -> Analysis:
        period = self._request.period
        return Analysis(cells, self._observer, 4 * period, period=period)

    def _is_wanted(self, analysis: Analysis) -> bool:
        request, fate = self._request, analysis.fate
        if not isinstance(fate, Periodic) or fate.period != request.period or fate.displacement not in request.headings:
            return False
        return request.colours is None or analysis.identity.colours == request.colours

    def _wanted_part(self, whole: Analysis) -> Analysis | None:
        """A solver is free to put still lifes and the like beside the object. With symmetry, parts come in pairs."""
        assert isinstance(whole.fate, Periodic)
        cycle: Cycle | None = whole.fate.cycle
        if cycle is None or whole.identity.structure == "strict":
            return None
        for part in sorted(separate(cycle, self._observer)[1], key=len):
            if self._request.is_mirrored:
                image = mirrored(part, self._request.columns)
                part = arrays.ordered(arrays.one_at_each_place(np.concatenate([part, image])))
            if len(part) < whole.population and self._is_wanted(analysis := self._analysis(part)):
                return analysis
        return None
