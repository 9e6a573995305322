"""The sides of the leaves and tiles that suit a rule."""

from quadrat.hashlife.native.structs import PATCH_SIDE

TABLE_SIDE = 8


def leaf_side(gates: int, states: int) -> int:
    """Larger leaves trade look-ups for gates, which pays while the circuit is small and its planes fit in registers."""
    if states <= 16:
        return 32 if gates <= 25 else 16 if gates <= 400 else 8
    return 16 if gates <= 80 else 8


def board_side(gates: int) -> int:
    """Wide tiles waste less on borders, but a large circuit's code for them overflows the processor's cache."""
    return 56 if gates <= 60 else PATCH_SIDE
