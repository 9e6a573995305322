"""A digest of the source that compiled code is made from, so that an edit never leaves stale code in the cache."""

import os
import re
from functools import cache

import xxhash

Stamp = tuple[int, int, int]
"""A file's size and times, of which one changes whenever the file does."""
Stamps = dict[str, Stamp]

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
# Where the cache is read-only every start works these digests out, and parsing the files would take longer than many
# runs do. A test checks against Python's own parser that this expression misses no import.
_IMPORT = r"from (quadrat[\w.]*) import (\([^)]*\)|.*)"


@cache
def source_digest(*modules: str) -> str:
    """Return a digest of these modules and of every module of Quadrat that they import, however indirectly."""
    return xxhash.xxh3_128_hexdigest(b"".join(map(_source, _with_imports(modules))))


def source_stamps(*modules: str) -> Stamps:
    """Return the stamps of the files that `source_digest` reads."""
    return {_file(module): _read(module)[1] for module in _with_imports(modules)}


def are_current(stamps: Stamps) -> bool:
    """Return whether no file has changed. Telling that takes a tenth of the time that a digest does."""
    try:
        return all(_stamp(os.stat(path)) == stamp for path, stamp in stamps.items())
    except OSError:
        return False


def _with_imports(modules: tuple[str, ...]) -> list[str]:
    found, waiting = set(modules), list(modules)
    while waiting:
        new = imports_of(waiting.pop()) - found
        found |= new
        waiting += new
    return sorted(found)


@cache
def imports_of(module: str) -> frozenset[str]:
    """Return the modules of Quadrat that a module's source imports, at its top or inside its functions."""
    imported = set()
    for source, names in re.findall(_IMPORT, _source(module).decode()):
        imported.add(source)
        if os.path.isdir(_place(source)):
            # What is imported from a package may be a module of its own.
            members = (f"{source}.{name}" for name in re.findall(r"\w+", names))
            imported.update(member for member in members if os.path.isfile(_file(member)))
    return frozenset(imported)


def _source(module: str) -> bytes:
    return _read(module)[0]


@cache
def _read(module: str) -> tuple[bytes, Stamp]:
    """Return a module's source, and the stamp that its file had just before it was read."""
    with open(_file(module), "rb") as file:
        stamp = _stamp(os.fstat(file.fileno()))
        return file.read(), stamp


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file(module: str) -> str:
    place = _place(module)
    return os.path.join(place, "__init__.py") if os.path.isdir(place) else f"{place}.py"


def _place(module: str) -> str:
    return os.path.join(_ROOT, *module.split("."))
