"""Running one stepper by itself, and seeing which steppers the scheduler uses."""

from contextlib import closing

from quadrat.hashlife.explanation import explaining
from quadrat.hashlife.pattern import parity_of, tree_of, with_tree
from quadrat.hashlife.steppers import jumps
from quadrat.hashlife.steppers.stepper import RoundStepper


def stepped(stepper, start, *legs, stride=1):
    """The stepper is made to go on whenever it gives up. Hashlife runs what is left, which is less than a stride."""
    left = 0
    with closing(stepper):
        stepper.load(tree_of(start), parity_of(start))
        for generations in legs:
            left += generations
            while left >= stride:
                stepper.has_given_up = False
                done = stepper.run(left)
                assert done
                left -= done
        tree = jumps.advance(stepper.tree(), left) if left else stepper.tree()
    return with_tree(start, tree, start.generation + sum(legs))


def clock_of_rounds(monkeypatch, seconds=lambda: 0.01):
    """A clock that moves on by `seconds()` for each round of a jump and each leg of another stepper, and never else."""
    now = [0.0]

    def timed(method):
        def call(*arguments):
            now[0] += seconds()
            return method(*arguments)

        return call

    monkeypatch.setattr(jumps.Jump, "round", timed(jumps.Jump.round))
    monkeypatch.setattr(RoundStepper, "run", timed(RoundStepper.run))
    return lambda: now[0]


def explained(start, generations, **options):
    """The later pattern, and the generations of each stepper that was thought of."""
    with explaining() as uses:
        later = start.advanced(generations, **options)
    assert sum(use.generations for use in uses.values()) == generations
    return later, {name: use.generations for name, use in uses.items()}
