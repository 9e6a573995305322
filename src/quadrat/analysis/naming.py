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
    prefix = (
        f"xq{len(phases)}" if moves else f"xp{len(phases)}" if len(phases) > 1 else f"xs{pattern.population}"
    )
    return f"{prefix}_{min(codes, key=lambda code: (len(code), code))}"


def _phases(pattern: Pattern) -> tuple[list[Pattern], bool]:
    if pattern.bbox is None:
        return [pattern], False
    phases = [pattern]
    while len(phases) <= MAX_PERIOD and (box := phases[-1].bbox) and box[2] * box[3] <= MAX_AREA:
        later = phases[-1].advanced(1)
        if later.bbox and later.bbox[2:] == pattern.bbox[2:]:
            if later.shifted(pattern.bbox[0] - later.bbox[0], pattern.bbox[1] - later.bbox[1]) == pattern:
                return phases, later.bbox != pattern.bbox
        phases.append(later)
    raise QuadratError("only a still life, oscillator or spaceship has an apgcode")
