"""Reading text however it was saved, and writing files whole or not at all."""

import io
import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from quadrat.counts import format_size
from quadrat.errors import LimitError, QuadratError

MAX_TEXT_BYTES = 256 << 20

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252")
_LINE_BREAKS = "\x85\u2028\u2029"


def read_limited(stream: IO[bytes], most: int = MAX_TEXT_BYTES) -> bytes:
    """Return all of a stream, which may be endless or a decompression bomb."""
    data = io.BytesIO()
    while chunk := stream.read(1 << 22):
        check_size(data.tell() + len(chunk), most)
        data.write(chunk)
    return data.getvalue()


def check_size(size: int, most: int = MAX_TEXT_BYTES) -> None:
    """Refuse a size that is over `most`, which is what is left of the limit on text."""
    if size > most:
        raise LimitError(f"it holds more than {format_size(MAX_TEXT_BYTES)} of text, which is the limit")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return read_limited(stream)
    except OSError as error:
        raise QuadratError(f"can't be read: {error.strerror}") from None


def is_file(path: Path) -> bool:
    """Return whether something readable as a file is there. Text too long to be a path is just not one."""
    try:
        return not stat.S_ISDIR(path.stat().st_mode)
    except (OSError, ValueError):
        return False


def decode(data: bytes) -> str:
    """Return text with plain line ends and spaces, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    # Nearly every file is ASCII, and loading chardet's models would add a quarter to a command's start-up.
    if data.isascii() and b"\0" not in data:
        return tidied(data.decode())
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    return tidied(data.decode(encoding or "utf-8", "replace"))


def tidied(text: str) -> str:
    """Return text with plain line ends and spaces, and no invisible marks."""
    if "\r" in text:
        # A file whose line ends were converted twice has two returns before each newline.
        text = text.replace("\r\r\n", "\r\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = re.sub(r"[^\S\x00-\x7f]|[\ufeff\u200b\u2060\xad]", _plain_space, text)
    # DOS editors close a file with Ctrl-Z.
    return text.rstrip("\x1a\0")


def plain_text(text: str) -> str:
    """Return text that can be stored. A file name or an argument may hold bytes that are no characters."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", str(text))


def _plain_space(match: re.Match[str]) -> str:
    if match[0] in _LINE_BREAKS:
        return "\n"
    return " " if unicodedata.category(match[0]) == "Zs" else ""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name in front of the errors raised while it is handled."""
    try:
        yield
    except QuadratError as error:
        raise type(error)(f"{source}: {error}", option=error.option) from None


def check_writable(path: Path) -> None:
    """Fail now, and not after hours of work, if the result would have nowhere to go."""
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise QuadratError(f"{path}: can't be written: it is a folder")
    if not _is_device(path):
        with _reporting(path):
            temporary = _temporary_beside(path.resolve())
            temporary.touch()
            temporary.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a stream whose contents take the file's place only once they are complete."""
    with _reporting(path):
        if _is_device(path):
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        temporary = _temporary_beside(target)
        try:
            with temporary.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def replacing_zipped(path: Path) -> Iterator[IO[bytes]]:
    """Yield a stream as `replacing` does, which compresses if the name ends in .gz."""
    import gzip

    with replacing(path) as stream, ExitStack() as stack:
        if path.suffix.lower() == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))  # type: ignore[arg-type]
        yield stream


def _is_device(path: Path) -> bool:
    """Return whether a path is a pipe or the like of /dev/null, which must be written to and not replaced."""
    return is_file(path) and not path.is_file()


def _temporary_beside(path: Path) -> Path:
    return path.with_name(f".quadrat-{os.urandom(8).hex()}.tmp")


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise QuadratError(f"{path}: can't be written: {cause}") from None
