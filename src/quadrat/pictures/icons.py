"""The @ICONS of a Golly rule file."""

import re

import numpy as np
from numpy.typing import NDArray

from quadrat.errors import RuleError
from quadrat.rules.rule import Rule
from quadrat.rules.rulefile import section

Icons = NDArray[np.uint8]
"""Red, green and blue, indexed by state, y and x."""

_SIDE = 31


def icons_of(rule: Rule) -> Icons:
    """Return a rule's largest icons. Grey ones are tinted with their state's colour, as in Golly."""
    text, palette = section(rule, "ICONS"), np.array(rule.palette, float)
    sheets = [_sheet(re.findall(r'(?m)^\s*"(.*)"', part), rule) for part in re.split(r"(?m)^\s*XPM\b", text)[1:]]
    if stock := re.search(r"(?m)^\s*(circles|diamonds|hexagons|triangles)\b", text):
        sheets.append(_stock(stock[1]))
    if not sheets:
        raise RuleError(f"{rule} has no @ICONS")
    sheet = max(sheets, key=lambda each: each.shape[1])
    drawn = sheet[np.minimum(np.arange(-1, rule.states - 1), len(sheet) - 1)].astype(float)
    if (sheet == sheet[..., :1]).all():
        drawn = palette[0] + (palette - palette[0])[:, None, None] * drawn / 255
    else:
        drawn[~drawn.any(axis=3)] = palette[0]
    drawn[0] = palette[0]
    return drawn.round().astype(np.uint8)


def _sheet(lines: list[str], rule: Rule) -> Icons:
    """Read an XPM picture of square icons, one under another."""
    try:
        width, height, count, size = map(int, lines[0].split()[:4])
        colours = {line[:size]: bytes.fromhex(line.rpartition("#")[2].strip()) for line in lines[1 : count + 1]}
        rgb = {key: tuple(value[:: len(value) // 3]) for key, value in colours.items()}
        rows = [[rgb[line[i : i + size]] for i in range(0, len(line), size)] for line in lines[count + 1 :][:height]]
        return np.array(rows, np.uint8).reshape(height // width, width, width, 3)
    except (ValueError, IndexError, KeyError, ZeroDivisionError):
        raise RuleError(f"the @ICONS of {rule} are not well-formed XPM") from None


def _stock(name: str) -> Icons:
    y, x = (np.indices((_SIDE, _SIDE)) - _SIDE // 2) / (_SIDE / 2)
    shapes = {
        "circles": np.hypot(x, y) < 0.9,
        "diamonds": abs(x) + abs(y) < 0.9,
        "hexagons": abs(x - y) < 1,
        "triangles": x < y,
    }
    return np.repeat(255 * shapes[name][None, :, :, None], 3, axis=3).astype(np.uint8)
