"""The machine code of the `native` package."""

from functools import cache

from quadrat.jit.cache import Program


@cache
def program() -> Program:
    return Program("quadrat.hashlife.native.engine", "the engine")


@cache
def byte_board_program() -> Program:
    """Return the byte board's code. It is compiled apart, so that only those who run Larger than Life wait for it."""
    return Program("quadrat.hashlife.native.byte_board", "the stepper for Larger than Life")


@cache
def streamlife_program(may_compile: bool = True) -> Program:
    """Return StreamLife's code. Raises NotCompiled if it isn't in the cache and may not be compiled."""
    return Program("quadrat.hashlife.native.streamlife", "StreamLife", may_compile=may_compile)
