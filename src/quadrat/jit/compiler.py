"""Turning Numba functions over raw pointers into one LLVM module that needs no Numba to run."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar, cast

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.extending import models, register_jitable, register_model

Function = TypeVar("Function", bound=Callable[..., Any])

Pointer: TypeAlias = Any
"""A C pointer: `pointer[i]` reads and writes, with no check of bounds."""

Exports = Mapping[Callable[..., Any], Sequence[Any]]
"""Functions with the ctypes of their arguments. A Structure is passed by address."""

# With NumPy's error model a division can't raise, and without the run-time nothing can be allocated.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def native(function: Function) -> Function:
    """Compile a function for other compiled functions to call."""
    # Unlike `njit`, this doesn't compile the function again for every constant that it is called with.
    return cast(Function, register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a function as `native` does, but always inline it, so that constant arguments specialise it."""
    return cast(Function, register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


class _Struct(types.Record):  # type: ignore[misc]
    """A record that may hold pointers. NumPy has no type for those, so it is shown plain bytes."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(f"V{self.size}")


register_model(_Struct)(models.RecordModel)


@cache
def numba_type(ctype: Any) -> Any:
    if issubclass(ctype, ctypes.Structure):
        members: Any = ctype._fields_
        fields = [(name, {"type": numba_type(kind), "offset": getattr(ctype, name).offset}) for name, kind in members]
        return _Struct(fields, ctypes.sizeof(ctype), aligned=True)
    if hasattr(ctype, "contents"):
        return types.CPointer(numba_type(ctype._type_))
    return {ctypes.c_int64: types.int64, ctypes.c_int32: types.int32, ctypes.c_uint8: types.uint8}[ctype]


def link(exports: Exports) -> tuple[llvm.ModuleRef, dict[str, list[bool]]]:
    """Return a module in which only the exports are visible, and for each of them which arguments are pointers."""
    module = llvm.parse_assembly("")
    pointers = {}
    for function, arguments in exports.items():
        compiled = numba.cfunc(types.int64(*map(numba_type, arguments)), **_OPTIONS)(function)
        part = llvm.parse_assembly(compiled.inspect_llvm())
        for symbol in (*part.functions, *part.global_variables):
            if symbol.name == compiled.native_name:
                symbol.name = function.__name__
            elif not symbol.is_declaration:
                symbol.linkage = "internal"
        module.link_in(part)
        pointers[function.__name__] = [argument is not ctypes.c_int64 for argument in arguments]
    return module, pointers
