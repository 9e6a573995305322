"""The public calls of `quadrat memo`."""

from dataclasses import dataclass
from pathlib import Path

from quadrat.errors import QuadratError
from quadrat.hashlife.memo import advancing, folder


@dataclass(frozen=True)
class Memo:
    """The results that are kept on disk. The attributes are the keys of the commands' JSON.

    Attributes:
        path: Their folder, which need not exist. When the memo is off, it is the default one.
        bytes: The size of their files.
        results: How many there are.
        limit: The most bytes that are kept.
        enabled: Whether runs use them, which they do unless `QUADRAT_MEMO` is `off`.
    """

    path: str
    bytes: int
    results: int
    limit: int
    enabled: bool


def show_memo() -> Memo:
    """Describe the results that are kept on disk.

    Returns:
        Where they are, and how much room they take.

    Raises:
        QuadratError: If their folder can't be read.

    Example:
        >>> quadrat.show_memo().limit
        2000000000
    """
    path = folder.location().absolute()
    try:
        files = list(folder.own_files())
    except OSError as error:
        raise QuadratError(f"{path}: can't be read: {error.strerror}") from None
    size, results = sum(status.st_size for _, status in files), sum(file.is_whole for file, _ in files)
    return Memo(str(path), size, results, folder.MAX_BYTES, advancing.is_on())


def clear_memo() -> Memo:
    """Delete the results that are kept on disk. Other files in their folder stay, and runs in progress go on.

    Returns:
        What is left, which is nothing unless a run has just kept a result.

    Raises:
        QuadratError: If their folder can't be read, or a file can't be deleted.

    Example:
        >>> quadrat.clear_memo().bytes
        0
    """
    try:
        for file, _ in folder.own_files():
            Path(file.path).unlink(missing_ok=True)
    except OSError as error:
        raise QuadratError(f"{folder.location().absolute()}: can't be cleared: {error.strerror}") from None
    return show_memo()
