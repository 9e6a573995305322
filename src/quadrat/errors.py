"""What Quadrat raises and warns about."""

import warnings


class QuadratError(Exception):
    """This is any failure that a user can cause. Its message names the cause.

    `option` is the keyword argument that would put it right, if there is one. A front end turns it into its own advice.
    """

    def __init__(self, *args: object, option: str | None = None) -> None:
        super().__init__(*args)
        self.option = option


class RuleError(QuadratError):
    """A rule is misspelt, malformed, missing or beyond what Quadrat runs."""


class FormatError(QuadratError):
    """A pattern can't be read from, or written to, a format."""


class StateError(FormatError):
    """A pattern has a cell in a state that its rule lacks."""


class LimitError(QuadratError):
    """The work would pass the memory limit or a stated size limit."""


class CatalogError(QuadratError):
    """The database can't be opened, read or written."""


class QuadratWarning(UserWarning):
    """The work went ahead, but something was assumed or left out."""


def warn(message: str) -> None:
    warnings.warn(message, QuadratWarning, stacklevel=3)


def quoted(text: str, width: int = 60) -> str:
    """Return a user's text, shortened and with control characters escaped, to stand in a message."""
    return repr(text if len(text) <= width else text[:width] + "...")
