"""Niemiec's rational colours: a newborn cell gets the average of its parents' colours, exactly."""

import math
from collections.abc import Sequence
from fractions import Fraction

from quadrat.colour.ancestry import Ancestry
from quadrat.errors import LimitError

Blend = tuple[Fraction, ...]
"""One number, or red, green and blue."""

MAX_EQUILIBRIUM_CELLS = 400


def blended(ancestry: Ancestry, colours: Sequence[Blend]) -> list[Blend]:
    """Return the colours of a circuit's outputs. The circuit must have been made for averaging."""
    values = list(colours)
    for parents in ancestry.births:
        channels = zip(*(values[parent] for parent in parents), strict=True)
        values.append(tuple(sum(channel, Fraction()) / len(parents) for channel in channels))
    return [values[node] for node in ancestry.outputs]


def equilibrium(lap: Ancestry, colours: Sequence[Blend]) -> tuple[list[Blend], bool]:
    """Return what the colours of one phase tend to, and whether they arrive. If they go round, it is their mean.

    A lap is a Markov chain run backwards: a cell takes its colour from its ancestors. So a closed class of cells evens
    out at its stationary average, and every other cell is the average of its ancestors' limits.
    """
    size = lap.inputs
    if size > MAX_EQUILIBRIUM_CELLS:
        raise LimitError(f"an equilibrium is worked out for up to {MAX_EQUILIBRIUM_CELLS} cells")
    weights = _weights(lap)
    ancestors = [_reached(weights, cell) for cell in range(size)]
    limits: dict[int, Blend] = {}
    arrives = True
    for cell in range(size):
        if cell not in limits and all(cell in ancestors[other] for other in ancestors[cell]):
            members = sorted(ancestors[cell])
            balance = [[weights[j].get(i, Fraction()) - (i == j) for j in members] + [Fraction()] for i in members[1:]]
            solution = _solved([[Fraction(1)] * (len(members) + 1), *balance])
            shares = {member: row[0] for member, row in zip(members, solution, strict=True)}
            limits |= dict.fromkeys(members, mean := _mean(shares, colours))
            arrives &= all(_mean({i: shares[i] for i in part}, colours) == mean for part in _rounds(weights, cell))
    others = [cell for cell in range(size) if cell not in limits]
    equations = []
    for i in others:
        known = [[weights[i].get(j, 0) * part for part in limit] for j, limit in limits.items()]
        right = [sum(channel, Fraction()) for channel in zip(*known, strict=True)]
        equations.append([(i == j) - weights[i].get(j, Fraction()) for j in others] + right)
    limits |= {cell: tuple(row) for cell, row in zip(others, _solved(equations), strict=True)}
    return [limits[cell] for cell in range(size)], arrives


def _weights(lap: Ancestry) -> list[dict[int, Fraction]]:
    """Return the share of each cell's colour that comes from each cell one lap earlier."""
    nodes = [{cell: Fraction(1)} for cell in range(lap.inputs)]
    for parents in lap.births:
        cells = set[int]().union(*(nodes[parent] for parent in parents))
        nodes.append({c: sum((nodes[p].get(c, Fraction()) for p in parents), Fraction()) / len(parents) for c in cells})
    return [nodes[node] for node in lap.outputs]


def _reached(weights: list[dict[int, Fraction]], start: int) -> dict[int, int]:
    """Return each ancestor of a cell, with the fewest laps back to it."""
    laps, queue = {start: 0}, [start]
    for cell in queue:
        for ancestor in weights[cell].keys() - laps.keys():
            laps[ancestor] = laps[cell] + 1
            queue.append(ancestor)
    return laps


def _rounds(weights: list[dict[int, Fraction]], start: int) -> list[list[int]]:
    """Return a closed class of cells, in the parts that hand their colours round in turn."""
    laps = _reached(weights, start)
    period = math.gcd(*(laps[cell] + 1 - laps[ancestor] for cell in laps for ancestor in weights[cell]))
    return [[cell for cell in laps if laps[cell] % period == turn] for turn in range(period)]


def _mean(shares: dict[int, Fraction], colours: Sequence[Blend]) -> Blend:
    """Return the weighted mean of some cells' colours."""
    channels = zip(*([share * part for part in colours[cell]] for cell, share in shares.items()), strict=True)
    return tuple(sum(channel, Fraction()) / sum(shares.values()) for channel in channels)


def _solved(rows: list[list[Fraction]]) -> list[list[Fraction]]:
    """Solve equations by Gauss-Jordan elimination. Each row has its right-hand sides after its coefficients."""
    for column in range(len(rows)):
        best = next(row for row in range(column, len(rows)) if rows[row][column])
        pivot = [value / rows[best][column] for value in rows[best]]
        rows[best], rows[column] = rows[column], pivot
        for index, row in enumerate(rows):
            if index != column and (factor := row[column]):
                rows[index] = [value - factor * other for value, other in zip(row, pivot, strict=True)]
    return [row[len(rows) :] for row in rows]
