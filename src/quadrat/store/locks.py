"""Keeping two processes or threads from doing the same job on one catalog.

A lock is a hidden file beside the catalog, which its holder deletes. The system releases the lock of a process that is
killed, and the next job to start deletes that one's file.
"""

import glob
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import xxhash
from filelock import FileLock, Timeout

from quadrat.errors import CatalogError, QuadratError

# Another job may be holding the lock for a moment, to see whether it was left behind.
_WAIT_SECONDS = 0.5


@contextmanager
def claim(catalog: Path, name: str, refusal: str) -> Iterator[None]:
    """Hold the lock on a job's name, or raise `refusal` if someone else holds it."""
    folder, prefix = catalog.resolve().parent, f".{catalog.resolve().name}."
    for other in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 16}.lock"):
        with suppress(OSError), _locked(other, timeout=0):
            pass
    with ExitStack() as stack:
        try:
            own = folder / f"{prefix}{xxhash.xxh3_64_hexdigest(name.encode())}.lock"
            stack.enter_context(_locked(own, _WAIT_SECONDS))
        except Timeout:
            raise QuadratError(refusal) from None
        except OSError as error:
            raise CatalogError(f"{catalog}: no lock can be made beside it: {error.strerror}") from None
        yield


@contextmanager
def _locked(file: Path, timeout: float) -> Iterator[None]:
    with FileLock(file, timeout=timeout):
        try:
            yield
        finally:
            # The file goes while it is still locked, or it might be the next holder's that went. Windows refuses
            # this, and there filelock deletes the file itself.
            with suppress(OSError):
                file.unlink()
