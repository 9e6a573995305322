"""Compiling LLVM IR for this CPU, keeping the machine code on disk, and loading it.

Numba's own cache needs Numba imported, which takes longer than most runs do, and it misses edits to a
callee in another file. So Numba only produces IR here, and a warm start needs llvmlite alone.
"""

import ctypes
import json
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs
import xxhash

from quadrat import files
from quadrat.errors import QuadratError, warn
from quadrat.jit.sources import source_digest

MAX_CACHED_FILES = 2000

Notes = dict[str, Any]

_PACKAGE = Path(__file__).parent.parent
_log = logging.getLogger("quadrat")
# llvmlite's global context must not be used by two threads at once.
_compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A child must not inherit LLVM in the middle of another thread's work.
    os.register_at_fork(
        before=_compiling.acquire, after_in_parent=_compiling.release, after_in_child=_compiling.release
    )


class NotCompiled(Exception):
    """The code isn't in the cache, and wasn't thought worth waiting for."""


class Library:
    """A library is loaded machine code, which stays mapped while this object lives."""

    def __init__(self, code: bytes, notes: Notes) -> None:
        self.notes = notes
        self._code = code
        self._addresses: dict[str, int] = {}
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, symbol: str) -> int:
        if symbol not in self._addresses:
            with _compiling:
                self._addresses[symbol] = int(self._engine.get_function_address(symbol))
        return self._addresses[symbol]


class Program:
    """A program holds the functions that a Numba module lists in EXPORTS. They take pointers and integers, and
    return an integer. They run without the GIL.
    """

    def __init__(self, module: str, description: str, may_compile: bool = True) -> None:
        def build() -> tuple[llvm.ModuleRef, Notes]:
            if not may_compile:
                raise NotCompiled
            _log.warning("Compiling %s for this CPU. This takes a few seconds, once.", description)
            return _through_numba(module)

        self._library = load(
            module.rpartition(".")[2], [source_digest(module, "quadrat.jit.__main__", __name__)], build
        )
        self._functions = {
            name: ctypes.CFUNCTYPE(ctypes.c_int64, *(ctypes.c_void_p if p else ctypes.c_int64 for p in pointers))(
                self._library.address(name)
            )
            for name, pointers in self._library.notes.items()
        }

    def function(self, name: str) -> Callable[..., int]:
        """Return the function itself, which takes addresses, for loops where `call`'s microsecond counts."""
        return self._functions[name]

    def address(self, name: str) -> int:
        """Return where a function is, for compiled code to call it."""
        return self._library.address(name)

    def call(self, name: str, *arguments: Any) -> int:
        """Call a function. Arrays and structures are passed by address."""
        return int(self._functions[name](*map(_argument, arguments)))


def _through_numba(module: str) -> tuple[llvm.ModuleRef, Notes]:
    """Run Numba in another process, so that its memory is given back and the user's settings for it don't apply."""
    import subprocess

    environment = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
    # The whole program is optimised afterwards, so optimising each function as well would be wasted.
    environment |= {
        "NUMBA_OPT": "0",
        "PYTHONPATH": os.pathsep.join([str(_PACKAGE.parent), *filter(None, sys.path)]),
    }
    command = [sys.executable, "-P", "-m", "quadrat.jit", module]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise QuadratError(f"Numba could not compile {module}: {done.stderr[-1500:]}")
    notes, _, code = done.stdout.partition("\n")
    return llvm.parse_assembly(code), json.loads(notes)


def _argument(value: Any) -> Any:
    if isinstance(value, ctypes.Structure):
        return ctypes.addressof(value)
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        return value.ctypes.data
    return value


@cache
def cpu() -> tuple[str, str]:
    """Return the CPU's name and features. QUADRAT_CPU names another, such as x86-64, to test the code for it."""
    if name := os.environ.get("QUADRAT_CPU"):
        return name, ""
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        return llvm.get_host_cpu_name(), ""


def vector_bits() -> int:
    name, features = cpu()
    if "+avx512bw" in features or name == "x86-64-v4":
        return 512
    return 256 if "+avx2" in features or name == "x86-64-v3" else 128


def cache_folder() -> Path:
    return Path(os.environ.get("QUADRAT_CACHE") or platformdirs.user_cache_dir("quadrat", appauthor=False))


def load_kernel(module: str, key: Iterable[str], build: Callable[[], tuple[llvm.ModuleRef, Notes]]) -> Library:
    """Return the machine code that a module emits for one rule, which `key` must identify."""
    # A rule brings its own circuit, so a kernel is also made from the source of every family of rules.
    return load("kernel", (*key, source_digest(module, "quadrat.rules.lookup")), build)


def load(name: str, key: Iterable[str], build: Callable[[], tuple[llvm.ModuleRef, Notes]]) -> Library:
    """Return the machine code for `key`, from the cache, or else from the module and notes that `build` returns."""
    key = (*key, *cpu(), llvmlite.__version__, llvm.get_process_triple())
    path = cache_folder() / f"{name}-{xxhash.xxh3_128_hexdigest(repr(key).encode())}.code"
    with _compiling:
        with suppress(OSError):
            checksum, _, content = path.read_bytes().partition(b"\n")
            # Damaged machine code would crash, or worse, run.
            if checksum == xxhash.xxh3_128_hexdigest(content).encode():
                header, _, code = content.partition(b"\n")
                return Library(code, json.loads(header))
        module, notes = build()
        code = _compile(module)
        _store(path, json.dumps(notes).encode() + b"\n" + code)
        return Library(code, notes)


def _target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    return target.create_target_machine(name, features, opt=3, reloc=relocation, jit=True)


def _compile(module: llvm.ModuleRef) -> bytes:
    machine = _target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    # Python's and Numba's run-time helpers aren't there on a warm start.
    for function in module.functions:
        if function.is_declaration and not function.name.startswith(("llvm.", "mem")):
            raise RuntimeError(f"compiled code must not raise or allocate, but it calls {function.name}")
    return bytes(machine.emit_object(module))


def _store(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # The replacement is atomic, so workers that meet a cold cache together each see a whole file.
        with files.replacing(path) as stream:
            stream.write(xxhash.xxh3_128_hexdigest(content).encode() + b"\n" + content)
    except (OSError, QuadratError):
        warn(f"compiled code can't be kept in {path.parent}; set QUADRAT_CACHE to a writable folder")
        return
    with suppress(OSError):
        kernels = list(path.parent.glob("kernel-*.code"))
        if len(kernels) > MAX_CACHED_FILES:
            for old in sorted(kernels, key=lambda kernel: kernel.stat().st_mtime)[: MAX_CACHED_FILES // 2]:
                old.unlink()
