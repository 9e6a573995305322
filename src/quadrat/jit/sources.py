"""A digest of the source that compiled code is made from, so that an edit never leaves stale code in the cache."""

import os
import re
from functools import cache

import xxhash

_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
# Every start works these digests out, and parsing the files would take longer than many runs do. A test checks
# against Python's own parser that this expression misses no import.
_IMPORT = re.compile(r"from (quadrat[\w.]*) import (\([^)]*\)|.*)")


@cache
def source_digest(*modules: str) -> str:
    """Return a digest of these modules and of every module of Quadrat that they import, however indirectly."""
    found, waiting = set(modules), list(modules)
    while waiting:
        new = imports_of(waiting.pop()) - found
        found |= new
        waiting += new
    return xxhash.xxh3_128_hexdigest(b"".join(_source(module) for module in sorted(found)))


@cache
def imports_of(module: str) -> frozenset[str]:
    """Return the modules of Quadrat that a module's source imports, at its top or inside its functions."""
    imported = set()
    for source, names in _IMPORT.findall(_source(module).decode()):
        imported.add(source)
        if os.path.isdir(_place(source)):
            # What is imported from a package may be a module of its own.
            members = (f"{source}.{name}" for name in re.findall(r"\w+", names))
            imported.update(member for member in members if os.path.isfile(_file(member)))
    return frozenset(imported)


@cache
def _source(module: str) -> bytes:
    with open(_file(module), "rb") as file:
        return file.read()


def _file(module: str) -> str:
    place = _place(module)
    return os.path.join(place, "__init__.py") if os.path.isdir(place) else f"{place}.py"


def _place(module: str) -> str:
    return os.path.join(_ROOT, *module.split("."))
