"""The canonical apgcode of a periodic pattern."""

from quadrat.errors import QuadratError
from quadrat.formats import apgcode
from quadrat.hashlife.pattern import Pattern

MAX_PERIOD = 4096
MAX_AREA = 1_000_000


def canonical_apgcode(pattern: Pattern) -> str:
    phases, moves = _phases(pattern)
    symmetries = pattern.rule._automaton.symmetries
    codes = (apgcode.encode(p._transformed(s).to_numpy(), pattern.rule) for p in phases for s in symmetries)
    prefix = f"xq{len(phases)}" if moves else f"xp{len(phases)}" if len(phases) > 1 else f"xs{pattern.population}"
    return f"{prefix}_{min(codes, key=lambda code: (len(code), code))}"


def _phases(pattern: Pattern) -> tuple[list[Pattern], bool]:
    if pattern.bbox is None:
        return [pattern], False
    phases = [pattern]
    while len(phases) <= MAX_PERIOD and (box := phases[-1].bbox) and box[2] * box[3] <= MAX_AREA:
        later = phases[-1].advanced(1)
        dx, dy = (pattern.bbox[axis] - (later.bbox or pattern.bbox)[axis] for axis in (0, 1))
        if later.shifted(dx, dy) == pattern:
            return phases, bool(dx or dy)
        phases.append(later)
    raise QuadratError("only a still life, oscillator or spaceship has an apgcode")
