"""What people have written about a pattern."""

import re
from dataclasses import dataclass

# Control characters could end a comment early in a file, or command a terminal.
_UNPRINTABLE = r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]"


def _line(text: str) -> str:
    return (text if text.isprintable() else re.sub(_UNPRINTABLE, " ", text)).rstrip()


@dataclass(frozen=True)
class Notes:
    name: str | None = None
    author: str | None = None
    year: int | None = None
    comments: tuple[str, ...] = ()

    def tidied(self) -> "Notes":
        """Return the notes with each text as one printable line, so that any format can write it as it is."""
        name, author = (_line(text or "").lstrip() or None for text in (self.name, self.author))
        comments = (_line(line) for comment in self.comments for line in comment.split("\n"))
        return Notes(name, author, self.year, tuple(comments))
