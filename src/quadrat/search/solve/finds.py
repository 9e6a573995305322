"""Checking what a solver found by running it, and taking from it the object that was asked for."""

from dataclasses import dataclass

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.analysis.analyse import Analysis
from quadrat.analysis.cells import Cells
from quadrat.analysis.fate import Periodic
from quadrat.analysis.observer import Cycle, Observer
from quadrat.analysis.separation import separate
from quadrat.catalog import entries
from quadrat.properties import Identity, Origin, key_of
from quadrat.search.solve import symmetries
from quadrat.search.solve.box import whole_box
from quadrat.search.solve.request import Request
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
        # With fixed cells, one object in two places is two finds.
        key = records[0].key if request.fixed is None else key_of(str(analysis.listed().tolist()))
        return Verified(key, analysis.listed(), analysis.identity, records)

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
        """Return less of a solution that will do, since a solver is free to put still lifes and the like beside it.

        It has the parts that hold live fixed cells, and if need be one more. Each part keeps its images.
        """
        assert isinstance(whole.fate, Periodic)
        cycle: Cycle | None = whole.fate.cycle
        if cycle is None or whole.identity.structure == "strict":
            return None
        parts, fixed = sorted(separate(cycle, self._observer)[1], key=len), self._request.live_cells
        needed = [part for part in parts if len(arrays.without(part, fixed)) < len(part)]
        choices = [[*needed, part] for part in parts]
        if needed:
            choices.insert(0, needed)
        for chosen in choices:
            part = self._analysis(self._with_images(arrays.merged(np.concatenate(chosen))))
            if part.population < whole.population and self._is_wanted(part) and self._glides(part):
                return part
        return None

    def _with_images(self, cells: Cells) -> Cells:
        request = self._request
        if request.symmetry in ("none", "glide"):
            return cells
        isometry = symmetries.of_box(request.symmetry, range(request.columns), range(request.rows or 0))
        for _ in range(3):
            cells = arrays.merged(np.concatenate([cells, isometry.image(cells)]))
        return cells

    def _glides(self, analysis: Analysis) -> bool:
        """Return whether a periodic pattern has glide symmetry, or need not."""
        request, cells = self._request, analysis.listed()
        if request.symmetry != "glide":
            return True
        assert isinstance(analysis.fate, Periodic)
        isometry = symmetries.of_box("glide", *whole_box(request), analysis.fate.displacement)
        return np.array_equal(self._observer.advanced(cells, request.period // 2), isometry.image(cells))
