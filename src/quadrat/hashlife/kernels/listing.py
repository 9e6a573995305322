"""A rule's circuits as an array of numbers, which `interpreter` runs.

The array has a header, and then each phase's operations and outputs. Signals are kept in *slots*: first the planes, and
then the result of each operation in turn.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from quadrat.rules.circuit import Circuit, Gate, Shift
from quadrat.rules.neighbourhoods import E, N, S, W

# The header holds the compiled kernel's address once there is one, the number of operations that have been run, and the
# number of slots. Then for even generations and for odd ones, it says where the operations start and how many they are.
# The slots of the outputs follow the operations.
COMPILED, OPERATIONS_RUN, SLOTS, PHASES = range(4)
_HEADER_SIZE = PHASES + 4

# An operation is a code and three slots. A code below 256 is the truth table of a gate.
OPERATION_SIZE = 4
SHIFT_CODES = {offset: code for code, offset in enumerate((N, E, S, W), 256)}


def listing_of(phases: Sequence[Circuit]) -> NDArray[np.int64]:
    numbers = [0] * _HEADER_SIZE
    for parity, circuit in enumerate(phases):
        start = len(numbers)
        slots = {signal: slot for slot, signal in enumerate(circuit.planes)}
        for signal in circuit.needed():
            part = circuit.parts[signal]
            if isinstance(part, Gate):
                numbers += [part.table, *[slots[source] for source in part.inputs], 0, 0, 0][:OPERATION_SIZE]
            elif isinstance(part, Shift):
                numbers += [SHIFT_CODES[part.dx, part.dy], slots[part.source], 0, 0]
            slots.setdefault(signal, len(slots))
        numbers += [slots[signal] for signal in circuit.outputs]
        numbers[SLOTS] = max(numbers[SLOTS], len(slots))
        # A rule with one phase uses it in odd generations too.
        numbers[PHASES + 2 * parity : _HEADER_SIZE] = [start, len(slots) - len(circuit.planes)] * (2 - parity)
    return np.array(numbers, np.int64)
