"""Going through the ways to choose some pieces, and passing over those that are rotations of others."""

from quadrat.jit.compiler import Pointer, inlined


@inlined
def _comes_first(choice: Pointer, size: int, keys: Pointer, turns: int) -> bool:
    """Of a choice and its images, one has the least sum of keys. A tie only means that both are tried."""
    own = 0
    for turn in range(turns):
        total = 0
        for i in range(size):
            total += keys[choice[i] * turns + turn]
        if not turn:
            own = total
        elif total < own:
            return False
    return True


def list_choices(choice: Pointer, size: int, pieces: int, count: int, keys: Pointer, turns: int, rows: Pointer) -> int:
    """List the wanted ones among `count` choices, in dictionary order from `choice` on, and return their number."""
    listed = 0
    for _ in range(count):
        if _comes_first(choice, size, keys, turns):
            for i in range(size):
                rows[listed * size + i] = choice[i]
            listed += 1
        last = size - 1
        while last and choice[last] == pieces - size + last:
            last -= 1
        choice[last] += 1
        for i in range(last + 1, size):
            choice[i] = choice[i - 1] + 1
    return listed
