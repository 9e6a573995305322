"""Checking stored synthesis steps by replaying them."""

from collections.abc import Iterator
from dataclasses import replace

from quadrat.catalog.check import Observers
from quadrat.store.records import Record
from quadrat.synthesis.steps import replay


def step_faults(record: Record, observers: Observers) -> Iterator[str]:
    """Yield a line for each of an entry's steps that doesn't do what is stored."""
    for step in record.steps:
        observer = observers(record.rule, 0)
        again = replay.replay(replay.cycle_of(step.input, observer).phases[0], step.gliders, observer, step.source)
        if replace(again, marks=step.marks) != step or step.output != record.entry.apgcode:
            yield f"its step {step.key} does not replay as it is stored"
