"""apgsearch's logs. Each is a haul: the census of one seed's first so many soups, with samples of each object."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import xxhash

CENSUS_TABLE = re.compile(r"(?im)^[ \t]*@CENSUS[ _]TABLE\b.*")
SECTION = re.compile(r"(?m)^[ \t]*@")

_SAMPLES = re.compile(r"(?ims)^[ \t]*@SAMPLE[ _]SOUPIDS\b(.*?)(?=^[ \t]*@|\Z)")
_HEADING = re.compile(r"(?im)^(?:testing|payosha256:|[ \t]*@(?:VERSION|MD5|ROOT|RULE|SYMMETRY|NUM_|CENSUS))")
_NUMBER = re.compile(r"[0-9]{1,18}")


class HaulLog(NamedTuple):
    """What a log says besides its counts."""

    seed: str
    soups: int | None
    samples: dict[str, tuple[int, ...]]
    """For each apgcode, the numbers of some soups that leave it."""


def starts(text: str) -> Iterator[int]:
    """Yield where each log begins, in a text that may have been made by joining several."""
    yield 0
    for table in list(CENSUS_TABLE.finditer(text))[:-1]:
        if heading := _HEADING.search(text, table.end()):
            yield heading.start()


def read(text: str) -> HaulLog | None:
    """Return the haul of one log, or None if the text is some other list."""
    if not CENSUS_TABLE.search(text):
        return None
    count = re.sub("[,_]", "", _field("NUM_SOUPS", text))
    soups = int(count) if _NUMBER.fullmatch(count) else None
    if not (seed := _field("ROOT", text)):
        # The log's own words then tell it from other hauls. Its soups can't be made again.
        return HaulLog(f"unknown-{xxhash.xxh3_64_hexdigest(ascii(text.split()).encode())}", soups, {})
    lines = "".join(_SAMPLES.findall(text)).split("\n")
    samples = {}
    for code, *numbers in filter(None, map(str.split, lines)):
        # Where apgsearch was given patterns and made no soups, a sample is no plain number.
        samples[code] = tuple(int(number) for number in numbers if _NUMBER.fullmatch(number))
    return HaulLog(seed, soups, samples)


def _field(name: str, text: str) -> str:
    found = re.search(rf"(?im)^[ \t]*@{name}[ \t]+(\S.*)", text)
    return found[1].strip() if found else ""
