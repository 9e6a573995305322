"""What gzip and zip share: a limit on what a file unpacks to, and the errors of damaged data."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from quadrat import files
from quadrat.errors import FormatError

_DAMAGE: tuple[type[Exception], ...] = (OSError, KeyError, ValueError, OverflowError, struct.error, zlib.error)


class SizeBudget:
    """What one file may still decompress to, over all its members and layers."""

    def __init__(self) -> None:
        self.size = files.MAX_TEXT_BYTES

    def read(self, stream: IO[bytes]) -> bytes:
        data = files.read_limited(stream, self.size)
        self.size -= len(data)
        return data


@contextmanager
def damage(kind: str, *own_errors: type[Exception]) -> Iterator[None]:
    """Turn what a library raises for damaged data of some kind into a FormatError."""
    errors = _DAMAGE + own_errors
    try:
        yield
    except EOFError:
        raise FormatError(f"the {kind} data ends early; the file is cut short") from None
    except (NotImplementedError, RuntimeError):
        raise FormatError(f"the {kind} is encrypted, or compressed in a way that can't be read") from None
    except errors:
        raise FormatError(f"the {kind} is damaged or cut short") from None


def gunzipped(data: bytes, budget: SizeBudget) -> bytes:
    import gzip

    with damage("gzip"), gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        return budget.read(stream)  # type: ignore[arg-type]
