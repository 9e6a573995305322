"""A bound on where a run's cells have been, and the arithmetic of boxes that it needs."""

from quadrat.hashlife.measurement import Box
from quadrat.hashlife.scheduler import Leg


def grown(box: Box, margin: int) -> Box:
    x, y, width, height = box
    return x - margin, y - margin, width + 2 * margin, height + 2 * margin


def moved(box: Box, dx: int, dy: int) -> Box:
    return box[0] + dx, box[1] + dy, box[2], box[3]


def edges(box: Box) -> tuple[int, int, int, int]:
    """Return the left and top lines, and the first lines beyond the right and the bottom."""
    x, y, width, height = box
    return x, y, x + width, y + height


def united(*boxes: Box) -> Box:
    """Return the smallest box that holds all of these."""
    lefts, tops, rights, bottoms = zip(*map(edges, boxes), strict=True)
    return min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops)


def holds(outer: Box, inner: Box) -> bool:
    return united(outer, inner) == outer


class Envelope:
    """A box that is sure to hold every live cell of a run on the plane.

    It is a stepper's territory where that has one. Elsewhere it grows at the speed of light, `radius`, from the last
    generation that was measured.
    """

    def __init__(self, box: Box, radius: int) -> None:
        self._radius, self._generation = radius, 0
        self._whole = self._latest = box
        """Boxes that hold all the generations up to `_generation`, and that one alone."""

    def follow(self, leg: Leg) -> None:
        if territory := leg.stepper.territory:
            self._latest, self._whole = united(*territory), united(self.until(leg.start), *territory)
            self._generation = leg.reached

    def note(self, generation: int, box: Box) -> None:
        """Take in that a box holds the cells of one generation."""
        self._whole, self._latest, self._generation = self.until(generation), box, generation

    def until(self, generation: int) -> Box:
        """Return the box for all the generations up to this one."""
        return united(self._whole, grown(self._latest, max(generation - self._generation, 0) * self._radius))
