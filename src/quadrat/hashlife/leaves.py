"""Leaves as rows of bits, to and from a byte for each cell, and cut up or put together."""

import numpy as np
from numpy.typing import NDArray

from quadrat.hashlife.universe import Rows

States = NDArray[np.uint8]


def row_type(side: int) -> np.dtype[np.unsignedinteger]:
    return np.dtype(f"<u{side // 8}")


def unpack(rows: Rows) -> States:
    """Return states indexed by leaf, y and x."""
    count, planes, side = rows.shape
    bits = np.unpackbits(np.ascontiguousarray(rows).view(np.uint8), bitorder="little").reshape(
        count, planes, side, side
    )
    states = bits[:, 0].copy()
    for plane in range(1, planes):
        states |= bits[:, plane] << plane
    return states


def pack(states: States, planes: int) -> Rows:
    count, side, _ = states.shape
    bits = np.stack([states & (1 << plane) for plane in range(planes)], axis=1)
    return np.packbits(bits, bitorder="little").view(row_type(side)).reshape(count, planes, side)


def alive(rows: Rows) -> Rows:
    """Return one plane that is set where any is."""
    return np.bitwise_or.reduce(rows, axis=-2, keepdims=True)


def in_state(rows: Rows, state: int) -> Rows:
    """Return each leaf's rows with a bit for each cell that is in a state."""
    planes = [bits if state >> plane & 1 else ~bits for plane, bits in enumerate(rows.swapaxes(0, 1))]
    having: Rows = np.bitwise_and.reduce(planes)
    return having


def quartered(rows: Rows) -> Rows:
    """Return each leaf's nw, ne, sw and se, one after another."""
    count, planes, side = rows.shape
    halves = np.ascontiguousarray(rows).view(row_type(side // 2)).reshape(count, planes, 2, side // 2, 2)
    return halves.transpose(0, 2, 4, 1, 3).reshape(4 * count, planes, side // 2)


def joined(quarters: Rows) -> Rows:
    """Return leaves of twice the side, from quarters indexed by leaf and quarter."""
    count, _, planes, side = quarters.shape
    halves = quarters.reshape(count, 2, 2, planes, side).transpose(0, 3, 1, 4, 2)
    return np.ascontiguousarray(halves).view(row_type(2 * side)).reshape(count, planes, 2 * side)


def highest_state(rows: Rows) -> int:
    state, candidates = 0, alive(rows)[:, 0]
    for plane in reversed(range(rows.shape[1])):
        if (having := candidates & rows[:, plane]).any():
            state, candidates = state | 1 << plane, having
    return state
