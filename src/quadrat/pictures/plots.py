"""Population over time, drawn with matplotlib."""

import io
from collections.abc import Sequence
from typing import Any

from quadrat.errors import LimitError, QuadratError
from quadrat.pictures.glyphs import css, mixed
from quadrat.rules.rule import BLACK, Rule

FORMATS = ("png", "svg", "pdf")


def new_figure() -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise QuadratError("a plot needs matplotlib: pip install matplotlib; or write the figures as .csv") from None
    return Figure(figsize=(8, 4.5), dpi=130, layout="constrained")


def draw(generations: Sequence[int], counts: Sequence[Sequence[int]], rule: Rule, title: str, kind: str) -> bytes:
    """Return a plot's file. Each row of counts is the population, and then any counts of single states."""
    if max(abs(generations[0]), abs(generations[-1]), *(row[0] for row in counts)) > 10**300:
        raise LimitError("a plot's numbers must be under 10^300; write the figures as .csv")
    figure, times = new_figure(), list(map(float, generations))
    axes = figure.subplots()
    for state, column in enumerate(zip(*counts, strict=True)):
        # The palette is for a black ground, so what is pale is darkened.
        colour = rule.palette[state] if state else (40, 40, 40)
        colour = mixed(colour, BLACK, 0.4 * (sum(colour) > 520))
        if any(column) or not state:
            axes.plot(
                times, list(map(float, column)), color=css(colour), lw=1.3, label=f"state {state}" if state else "all"
            )
    axes.set_title(title, loc="left", parse_math=False)
    axes.set(xlabel="generation", ylabel="population", ylim=(0, None), xmargin=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    if len(axes.lines) > 1:
        figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(data := io.BytesIO(), format=kind)
    return data.getvalue()
