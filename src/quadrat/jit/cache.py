"""Compiling LLVM IR for this CPU, keeping the machine code on disk, and loading it.

Numba's own cache needs Numba imported, which takes longer than most runs do, and it misses edits to a
callee in another file. So Numba only produces IR here, and a warm start doesn't need it. On x86-64 Linux a
warm start doesn't need LLVM either, so `backend` is imported only where it is used.
"""

import ctypes
import marshal
import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import llvmlite
import numpy as np
import platformdirs
import xxhash

from quadrat import files
from quadrat.errors import QuadratError, warn
from quadrat.jit import elf, sources

if TYPE_CHECKING:
    from llvmlite.binding import ModuleRef

MAX_CACHED_FILES = 2000

Notes = dict[str, Any]
Build = Callable[[], tuple["ModuleRef", Notes]]
"""It returns a module of IR, and what the module's callers must know of it."""

_PACKAGE = Path(__file__).parent.parent
_IS_X86_LINUX = sys.platform == "linux" and os.uname().machine == "x86_64"
_CPU_FIELDS = ("vendor_id", "cpu family", "model", "flags")
# Every Python since 3.4 reads this version of the format.
_MARSHAL_VERSION = 4
# llvmlite's global context must not be used by two threads at once.
compiling = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A child must not inherit LLVM in the middle of another thread's work.
    os.register_at_fork(before=compiling.acquire, after_in_parent=compiling.release, after_in_child=compiling.release)


class NotCompiled(Exception):
    """The code isn't in the cache, and wasn't thought worth waiting for."""


class Library:
    """A library is loaded machine code, which stays mapped while this object lives."""

    def __init__(self, code: bytes, notes: Notes) -> None:
        self.notes = notes
        self._addresses: dict[str, int] = {}
        self._address_of = _link(code)

    def address(self, symbol: str) -> int:
        if symbol not in self._addresses:
            with compiling:
                self._addresses[symbol] = self._address_of(symbol)
        return self._addresses[symbol]


def _link(code: bytes) -> Callable[[str], int]:
    """Return a function that gives the address of each symbol, and keeps the code mapped."""
    if _IS_X86_LINUX:
        with suppress(elf.Unsupported):
            return elf.LinkedObject(code).address
    from quadrat.jit import backend

    return backend.LinkedObject(code).address


class Program:
    """A program holds the functions that a Numba module lists in EXPORTS. They take pointers and integers, and
    return an integer. They run without the GIL.
    """

    def __init__(self, module: str, description: str, may_compile: bool = True) -> None:
        def build() -> tuple["ModuleRef", Notes]:
            if not may_compile:
                raise NotCompiled
            return _through_numba(module, description)

        digest = _source_digest(module, "quadrat.jit.__main__", "quadrat.jit.backend")
        self._library = load(module.rpartition(".")[2], [digest], build)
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


def _through_numba(module: str, description: str) -> tuple["ModuleRef", Notes]:
    """Run Numba in another process, so that its memory is given back and the user's settings for it don't apply."""
    import json
    import logging
    import subprocess

    import llvmlite.binding as llvm

    logging.getLogger("quadrat").warning("Compiling %s for this CPU. This takes a few seconds, once.", description)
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
def _host() -> tuple[str, ...]:
    """Return what tells this machine from any other that shares the cache, and needs other code."""
    if _IS_X86_LINUX:
        with suppress(OSError), Path("/proc/cpuinfo").open() as info:
            # A blank line ends the first core's description.
            lines = takewhile(str.strip, info)
            if fields := [line for line in lines if line.partition(":")[0].strip() in _CPU_FIELDS]:
                return *fields, os.environ.get("QUADRAT_CPU", "")
    from quadrat.jit import backend

    return backend.host()


def vector_bits() -> int:
    from quadrat.jit import backend

    name, features = backend.cpu()
    if "+avx512bw" in features or name == "x86-64-v4":
        return 512
    return 256 if "+avx2" in features or name == "x86-64-v3" else 128


def cache_folder() -> Path:
    return Path(os.environ.get("QUADRAT_CACHE") or platformdirs.user_cache_dir("quadrat", appauthor=False))


def load_kernel(module: str, key: Iterable[str], build: Build) -> Library:
    """Return the machine code that a module emits for one rule, which `key` must identify."""
    # A rule brings its own circuit, so a kernel is also made from the source of every family of rules.
    return load("kernel", (*key, _source_digest(module, "quadrat.rules.lookup")), build)


def load(name: str, key: Iterable[str], build: Build) -> Library:
    """Return the machine code for `key`, from the cache, or else from the module and notes that `build` returns."""
    path = _path(name, (*key, *_host(), llvmlite.__version__), ".code")
    with compiling:
        if kept := _kept(path):
            return Library(*kept)
        module, notes = build()
        from quadrat.jit import backend

        code = backend.compiled(module)
        if not _keep(path, (code, notes)):
            warn(f"compiled code can't be kept in {path.parent}; set QUADRAT_CACHE to a writable folder")
        _drop_old_kernels(path.parent)
        return Library(code, notes)


@cache
def _source_digest(*modules: str) -> str:
    """Return the digest of some modules' source, from the cache for as long as none of its files changes."""
    path = _path("sources", (str(_PACKAGE), *modules), ".stamps")
    digest, stamps = _kept(path) or ("", {})
    if not (stamps and sources.are_current(stamps)):
        digest = sources.source_digest(*modules)
        _keep(path, (digest, sources.source_stamps(*modules)))
    return digest


def _path(name: str, key: tuple[str, ...], suffix: str) -> Path:
    return cache_folder() / f"{name}-{xxhash.xxh3_128_hexdigest(repr(key).encode())}{suffix}"


def _kept(path: Path) -> Any:
    """Return the value in a file of the cache, or None if the file is missing or damaged."""
    with suppress(OSError):
        checksum, _, content = path.read_bytes().partition(b"\n")
        # Damaged machine code would crash, or worse, run.
        if checksum == xxhash.xxh3_128_hexdigest(content).encode():
            return marshal.loads(content)
    return None


def _keep(path: Path, value: Any) -> bool:
    """Write a value to a file of the cache, and return whether that could be done."""
    content = marshal.dumps(value, _MARSHAL_VERSION)
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # The replacement is atomic, so workers that meet a cold cache together each see a whole file.
        with files.replacing(path) as stream:
            stream.write(xxhash.xxh3_128_hexdigest(content).encode() + b"\n" + content)
    except (OSError, QuadratError):
        return False
    return True


def _drop_old_kernels(folder: Path) -> None:
    with suppress(OSError):
        kernels = list(folder.glob("kernel-*.code"))
        if len(kernels) > MAX_CACHED_FILES:
            for old in sorted(kernels, key=lambda kernel: kernel.stat().st_mtime)[: MAX_CACHED_FILES // 2]:
                old.unlink()
