"""Stephen Silver's Life Lexicon, in the HTML pages that come with Golly."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from quadrat.errors import QuadratError
from quadrat.properties import Properties
from quadrat.rules.folders import golly_folders

_HEADING = re.compile(r"<p><a name=[^>]*>:</a><b>(.*?)</b>")
_PICTURE = re.compile(r'(?s)<a href="lexpatt:">(.*?)</a>')
_CREDIT = re.compile(
    r"(?:^|\. |\) )Found by ((?:[A-Z][\w.'-]* ){1,3}[A-Z][\w'-]+)(?:,| in| on)[\w ]{0,20}? (19[7-9][0-9]|20[0-9]{2})\."
)


@dataclass(frozen=True)
class Term:
    name: str
    text: str
    pictures: list[str]
    """In plaintext. They may show the term itself, or only something about it."""

    @property
    def same_as(self) -> str | None:
        return self.text[2:] if self.text.startswith("= ") and not self.pictures else None

    @property
    def credit(self) -> tuple[str | None, int | None]:
        """Return the discoverer and year.

        Only the stock sentence is read, since others credit variants and syntheses.
        """
        credits = _CREDIT.findall(self.text)
        return (credits[0][0], int(credits[0][1])) if len(credits) == 1 == len(self.pictures) else (None, None)

    def check(self) -> Callable[[Properties], bool] | None:
        """Return a test of whether the first picture does what the term says, or None if the term says nothing."""
        summary = re.match(r"\((?:(.*?), )?p([0-9]+)\)|\(stabilizes at time ([0-9]+)\)", self.text)
        noun = self.name.rpartition(" ")[2] if " " in self.name and len(self.pictures) == 1 else ""
        if summary and summary[3]:
            return lambda found: found.lifespan == int(summary[3])
        if summary:
            return lambda found: found.period == int(summary[2]) and bool(summary[1]) == bool(found.speed)
        if noun in ("gun", "puffer", "rake"):
            return lambda found: found.kind == ("gun" if noun == "gun" else "puffer")
        if polyomino := re.search("-(tetr|pent|hex|hept)omino$", self.name):
            return lambda found: found.population == 4 + ("tetr", "pent", "hex", "hept").index(polyomino[1])
        return None


def is_lexicon(text: str) -> bool:
    return "<title>Life Lexicon" in text[:1000]


def terms(page: str) -> Iterator[Term]:
    pieces = _HEADING.split(re.sub(r"(?s)<hr>\s*<center>\s*<font(?!.*<p><a name).*", "", page))
    for name, body in zip(pieces[1::2], pieces[2::2], strict=True):
        yield Term(_plain(name), _plain(_PICTURE.sub("", body)), [rows.strip() for rows in _PICTURE.findall(body)])


def _plain(markup: str) -> str:
    return " ".join(html.unescape(re.sub("<[^<>]*>", "", markup)).split())


def installed() -> Path:
    for golly in golly_folders():
        if (golly / "Help/Lexicon/lex_a.htm").is_file():
            return golly / "Help/Lexicon"
    raise QuadratError("no installed Golly was found; give the path of its Help/Lexicon folder instead")
