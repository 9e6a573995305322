"""Turning a candidate that may leave debris into a step."""

from collections.abc import Iterator

from quadrat.store.records import Step
from quadrat.synthesis.salvos.salvo_filter import Candidate, WantedObjects, filter_for, replayed
from quadrat.synthesis.search.sightings import Sightings
from tools.step_folder import LIFE

_MOST_CLEANERS, _DRAWS = 3, 6000


def step_of(candidate: Candidate, settled: int) -> Step | None:
    """Return a step that begins as a candidate does, or None. Its reaction has `settled` by some generation."""
    return next(filter(None, (replayed(each, LIFE) for each in _cleaned(candidate, settled))), None)


def _cleaned(candidate: Candidate, settled: int) -> Iterator[Candidate]:
    """Yield candidates without debris. Late gliders come first, since those seldom change the product's colours."""
    wanted = WantedObjects([candidate.output], LIFE)
    yield from Sightings(wanted, LIFE).cleaned(candidate, settled)
    for seed in range(_MOST_CLEANERS):
        found = filter_for(LIFE).extended(candidate, candidate.gliders, wanted, candidate.debris, seed, _DRAWS)
        candidate = found[-1] if found else candidate
        if found and not candidate.debris:
            yield candidate
            return
