"""Declaring and filling the ctypes structures that Python shares with compiled code."""

import ctypes
import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quadrat.jit.memory import Block


def integers(names: str) -> tuple[tuple[str, Any], ...]:
    """Return a field of 64 bits for each of some names, which are separated by spaces."""
    return tuple((name, ctypes.c_int64) for name in names.split())


def fill(structure: ctypes.Structure, **values: Any) -> None:
    """Set fields. One that is a pointer takes an array of its own type, or a list, and keeps it alive.

    It also takes a `Block`, which its owner must keep.
    """
    for name, value in values.items():
        if isinstance(value, Block):
            value = value.pointer(type(getattr(structure, name)))
        elif isinstance(value, np.ndarray | list):
            element = getattr(structure, name)._type_
            array = np.array(value, element) if isinstance(value, list) else value
            assert array.dtype == np.dtype(element), name
            value = ctypes.pointer(element.from_buffer(array)) if array.size else None
        setattr(structure, name, value)


def allocate(structure: ctypes.Structure, **sizes: int) -> list[NDArray[Any]]:
    """Point fields at new arrays of so many zeros, and return the arrays.

    They lie in small pages that take room only once they are touched, and that a forked child doesn't share.
    """
    arrays = {}
    for name, size in sizes.items():
        element = np.dtype(getattr(structure, name)._type_)
        arrays[name] = np.frombuffer(mmap.mmap(-1, size * element.itemsize, access=mmap.ACCESS_COPY), element)
    fill(structure, **arrays)
    return list(arrays.values())
