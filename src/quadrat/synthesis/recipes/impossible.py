"""Proving that a request can have no recipe: because its colours don't last, or because it has no past but itself."""

from contextlib import suppress

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.colour.colourings import MAX_LAPS
from quadrat.colour.subject import Subject, in_two_colours, own_colours
from quadrat.errors import LimitError, QuadratError
from quadrat.rules.rule import automaton_of

# With up to this many colourings to try, it is quick to prove that none lasts.
_COUNTED = 4**12
# Fewer cells within this reach of one another have pasts in plenty, so no proof that they can't be made is looked for.
_FEWEST_FORCED, _FORCING_REACH = 16, 4


def why_impossible(subject: Subject, in_its_colours: bool = True) -> str | None:
    """Return the proof that no gliders make the subject, in words, or None if none is found."""
    if max(arrays.clusters(subject.cells, _FORCING_REACH).populations) < _FEWEST_FORCED:
        return None
    from quadrat.synthesis.recipes import forcing

    patch, how = forcing.forced_patch(subject.cycle, automaton_of(subject.shapes.rule)), "in any colours"
    if patch is None and in_its_colours and len(np.unique(subject.cells[:, 2])) > 1:
        cycle, how = subject.observer.cycle(subject.cells, forcing.MAX_PERIOD), "in these colours"
        patch = forcing.forced_patch(cycle, automaton_of(subject.rule)) if cycle else None
    if patch is None:
        return None
    count, how = np.count_nonzero(patch[:, 2]), f" {how}" if subject.palette.size > 1 else ""
    return f"no gliders can make it{how}: a patch with {count:,} of its cells has no past but itself"


def check_some_last(subject: Subject, colours: int) -> None:
    """Raise QuadratError if it is quick to prove that no colouring with so many colours lasts."""
    shape = subject.shape
    if subject.cycle.period == 1:
        if colours > len(shape.cells):
            raise QuadratError(f"it has only {len(shape.cells)} cells, so no recipe can leave it in {colours} colours")
        return
    # A few random colourings usually show that some last, which spares trying them all.
    drawn = np.random.default_rng(0).integers(0, colours, (256, len(shape.cells)), np.uint8)
    with suppress(LimitError):
        if (shape.colour_counts(shape.settled(drawn)[0]) == colours).any():
            return
        plain = Subject(arrays.plain(subject.cells), subject.rule)
        if colours == 2:
            shape = (in_two_colours(plain) or subject).shape
        shape.check_few(_COUNTED)
        counts = shape.counts()
        if not counts[colours]:
            cause = "one of them always takes over" if sum(counts.values()) == 1 else "each loses or gains a colour"
            raise QuadratError(f"no colouring of it in {colours} colours lasts, so no recipe can leave one: {cause}")


def check_lasting(subject: Subject) -> None:
    """Raise QuadratError unless the subject's own colours return."""
    settled, (laps,) = subject.shape.settled(later := own_colours(subject))
    for _ in range(min(laps, MAX_LAPS)):
        later = subject.shape.later(later)
    if not np.array_equal(later, own_colours(subject)):
        runs = subject.rle(settled[0]).partition("\n")[2]
        raise QuadratError(f"these colours don't last, so no recipe leaves them; they become {runs}")
