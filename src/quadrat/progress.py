"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""A progress function is told from time to time what share of some work is done. It may raise to stop the work."""
