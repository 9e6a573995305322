"""Many patterns side by side as one, each under its name.

The names are labels in a script for LifeViewer, which ConwayLife.com's forums and wiki use. Labels drawn in cells
would be part of the pattern, and would not keep still in most rules.
"""

import math
from collections.abc import Sequence

from quadrat.errors import FormatError
from quadrat.formats import run_length
from quadrat.formats.source import harmless_shift
from quadrat.hashlife import algebra
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern, make_pattern, parity_of, tree_of
from quadrat.rules.rule import Rule, automaton_of

GAP = 20
"""Empty cells between the boxes of neighbours."""

# At this zoom a label has its full size, and a letter is about two cells wide.
_LABEL_ZOOM, _LETTER_WIDTH = 6, 2
_LONGEST_LABEL = 60


def sheet_of(patterns: Sequence[Pattern]) -> Pattern:
    """Return the patterns in reading order, in rows that make a sheet about twice as wide as it is high."""
    rule = patterns[0].rule
    if other := next((pattern.rule for pattern in patterns if pattern.rule != rule), None):
        raise FormatError(f"a sheet has one rule, but the patterns are in {rule} and {other}", option="rule")
    if rule.bounded:
        raise FormatError(f"a sheet needs the whole plane, but {rule} has a bounded grid", option="rule")
    if len(set(map(parity_of, patterns))) > 1:
        raise FormatError(f"in {rule}, a sheet can't hold odd generations beside even ones")
    boxes = [pattern.bbox or (0, 0, 1, 1) for pattern in patterns]
    labels = [_label(pattern, number) for number, pattern in enumerate(patterns, 1)]
    widths = [max(box[2], _LETTER_WIDTH * len(label)) for box, label in zip(boxes, labels, strict=True)]
    most_width = math.isqrt(2 * sum((width + GAP) * (box[3] + GAP) for width, box in zip(widths, boxes, strict=True)))

    placed, centres = [], []
    x = y = bottom = 0
    for pattern, (left, top, own_width, height), width in zip(patterns, boxes, widths, strict=True):
        if x and x + width > most_width:
            x, y = 0, bottom + GAP
        placed.append(pattern.shifted(*_even_if_need_be(x + (width - own_width) // 2 - left, y - top, rule)))
        centres.append((x + width // 2, y - GAP // 4))
        x, bottom = x + width + GAP, max(bottom, y + height)
    whole = _joined(placed)

    # LifeViewer counts from the corner of the live cells.
    left, top, _, _ = run_length.anchored_box(whole, "a sheet")
    script = [
        f'[[ LABEL {x - left} {y - top} {_LABEL_ZOOM} "{label}" ]]'
        for (x, y), label in zip(centres, labels, strict=True)
    ]
    notes, (dx, dy) = Notes(comments=tuple(script)), _even_if_need_be(-left, -top, rule)
    return make_pattern(rule, lambda _: algebra.shifted(tree_of(whole), dx, dy), parity_of(whole), notes)


def _even_if_need_be(dx: int, dy: int, rule: Rule) -> tuple[int, int]:
    """Return about this shift, but one that leaves a pattern the same on blocks, or on triangles held as squares."""
    if automaton_of(rule).checkered:
        return dx + (dx + dy) % 2, dy
    return harmless_shift(dx, rule), harmless_shift(dy, rule)


def _label(pattern: Pattern, number: int) -> str:
    """Return a pattern's name as a label.

    A name must not end its quotes or the script, and LifeViewer gives backslashes and # meanings of their own.
    """
    label = (pattern.name or f"Pattern {number}").translate(str.maketrans('"[]\\#', "'()/ "))
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 3] + "..."


def _joined(patterns: Sequence[Pattern]) -> Pattern:
    """Return the union of some patterns.

    It is made by halves, so as not to go over the growing sheet again and again.
    """
    if len(patterns) == 1:
        return patterns[0]
    half = len(patterns) // 2
    return _joined(patterns[:half]) | _joined(patterns[half:])
