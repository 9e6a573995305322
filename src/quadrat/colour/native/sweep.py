"""Taking colourings through a circuit of three-parent births, and keeping those whose outputs are new.

Every node has a block of bytes. The loops over a block are plain enough for the compiler to make vector code of them.
"""

from quadrat.colour.native.structs import BLOCK, FOUND_AT_ONCE, OutcomeSweep
from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, mix

_UNMET = 255
_FACTOR = 0x2D358DCCAA6C78A5


@native
def _born(child: Pointer, a: Pointer, b: Pointer, c: Pointer, is_cube: int) -> None:
    """Write the colours of a block of children."""
    if is_cube:
        for i in range(BLOCK):
            child[i] = a[i] & b[i] | c[i] & (a[i] | b[i])
    else:
        # Where two parents agree, their exclusive-or would give the third, so they are asked first.
        for i in range(BLOCK):
            x, y, z = a[i], b[i], c[i]
            child[i] = x if (x == y) | (x == z) else y if y == z else x ^ y ^ z


@native
def _rename(renamed: Pointer, colours: Pointer, first: Pointer, second: Pointer, third: Pointer) -> None:
    """Number one more cell's colours in their order of appearance. `second` and `third` are those met so far."""
    for i in range(BLOCK):
        colour, met = colours[i], second[i]
        second[i] = colour if (met == _UNMET) & (colour != first[i]) else met
    for i in range(BLOCK):
        colour, met = colours[i], third[i]
        third[i] = colour if (met == _UNMET) & (colour != first[i]) & (colour != second[i]) else met
    for i in range(BLOCK):
        colour = colours[i]
        is_second, is_third = colour == second[i], colour == third[i]
        renamed[i] = 0 if colour == first[i] else 1 if is_second else 2 if is_third else 3


@native
def _outputs(sweep: OutcomeSweep, outputs: Pointer, values: Pointer, renamed: Pointer) -> None:
    """Put the outputs in `renamed`, with colours exchanged so that fewer of them differ, and work out their keys."""
    first, keys = at(values, outputs[0] * BLOCK), sweep.keys
    second, third = at(renamed, sweep.outputs * BLOCK), at(renamed, (sweep.outputs + 1) * BLOCK)
    for i in range(BLOCK):
        second[i] = third[i] = _UNMET
    for i in range(BLOCK):
        keys[i] = 1
    # While the digits fit, a key is exact. Beyond that it is a hash.
    factor = 8 if sweep.outputs <= 20 else _FACTOR
    for cell in range(sweep.outputs):
        colours, own = at(values, outputs[cell] * BLOCK), at(renamed, cell * BLOCK)
        if sweep.is_cube:
            for i in range(BLOCK):
                own[i] = colours[i] ^ first[i]
        else:
            _rename(own, colours, first, second, third)
        for i in range(BLOCK):
            keys[i] = keys[i] * factor + own[i]


@inlined
def _is_new(sweep: OutcomeSweep, key: int) -> bool:
    """Say whether a key is new, and note it. A half-full table takes no more, so then some outputs are
    reported twice.
    """
    slot = mix(key, _FACTOR) & sweep.seen_mask
    while sweep.seen[slot]:
        if sweep.seen[slot] == key:
            return False
        slot = (slot + 1) & sweep.seen_mask
    if 2 * sweep.seen_count < sweep.seen_mask:
        sweep.seen[slot] = key
        sweep.seen_count += 1
    return True


def note_keys(sweep: OutcomeSweep, keys: Pointer, count: int) -> int:
    """Put into the table of those that have been seen the keys of a smaller one."""
    for i in range(count):
        if keys[i]:
            _is_new(sweep, keys[i])
    return 0


def sweep_on(sweep: OutcomeSweep, circuit: Pointer, long_rows: Pointer, short_rows: Pointer, values: Pointer) -> int:
    """Go on through the colourings. Return 1 when all are done, or 0 when what was found must first be taken.

    `circuit` lists each birth's parents, then the outputs. `values` has a block for each node and output, plus two.
    """
    renamed, loaded = at(values, (sweep.inputs + sweep.births) * BLOCK), -1
    while sweep.found_count + BLOCK <= FOUND_AT_ONCE:
        start, short = sweep.done // sweep.short_count * BLOCK, sweep.done % sweep.short_count
        count = min(sweep.long_count - start, BLOCK)
        if count <= 0:
            return 1
        if start != loaded:
            loaded = start
            for column in range(sweep.long_width):
                own = at(values, (sweep.long_first + column) * BLOCK)
                for i in range(count):
                    own[i] = long_rows[(start + i) * sweep.long_width + column]
        for column in range(sweep.short_width):
            own = at(values, (sweep.short_first + column) * BLOCK)
            colour = short_rows[short * sweep.short_width + column]
            for i in range(BLOCK):
                own[i] = colour
        for birth in range(sweep.births):
            parents = at(circuit, 3 * birth)
            a, b, c = at(values, parents[0] * BLOCK), at(values, parents[1] * BLOCK), at(values, parents[2] * BLOCK)
            _born(at(values, (sweep.inputs + birth) * BLOCK), a, b, c, sweep.is_cube)
        _outputs(sweep, at(circuit, 3 * sweep.births), values, renamed)
        for i in range(count):
            if _is_new(sweep, sweep.keys[i]):
                found = sweep.found_count
                sweep.found_rows[2 * found], sweep.found_rows[2 * found + 1] = start + i, short
                for cell in range(sweep.outputs):
                    sweep.found_colours[found * sweep.outputs + cell] = renamed[cell * BLOCK + i]
                sweep.found_count += 1
        sweep.done += 1
    return 0
