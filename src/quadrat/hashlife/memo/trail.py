"""Keeping points of a run that is made in many steps, as in the viewer, each of which may be too short to keep."""

from time import perf_counter

from quadrat.hashlife.memo import costs, records
from quadrat.hashlife.memo.envelopes import grown
from quadrat.hashlife.memo.origin import Origin, Outcome
from quadrat.hashlife.quadtree import Quadtree


class Trail:
    """The steps that have been made from one origin, which is at this `generation`."""

    def __init__(self, origin: Origin, generation: int) -> None:
        self._origin, self._generation = origin, generation
        self._milestones, self._seconds, self._steps = costs.Milestones(), 0.0, 0

    def add(self, tree: Quadtree, generation: int, seconds: float) -> None:
        """Note a step that took so long to reach this tree, and keep the tree if that is due."""
        origin, generations, began = self._origin, generation - self._generation, perf_counter()
        self._seconds, self._steps = self._seconds + seconds, self._steps + 1
        if self._seconds < self._milestones.due or generations <= 0:
            return
        # A first step that was this long has been kept as a run of its own.
        if self._steps > 1:
            envelope = grown(origin.box, generations * origin.radius)
            records.keep(origin, Outcome(tree, generations, envelope, self._seconds))
        self._milestones.pass_one(self._seconds, perf_counter() - began)
