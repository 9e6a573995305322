"""Lists of apgcodes: Catagolue's census files, and codes with their names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from quadrat.formats import apgcode

_CODE = rf"(?:{apgcode.CODE.pattern.partition('(?:/')[0]}|{apgcode.OPAQUE.pattern})"
_FIRST = re.compile(rf'(?i)"?(?:apgcode"?[ \t]*,|{_CODE}(?:/[^\s",]+)?"?(?:[,\s]|$))')
_ROW = re.compile(r'"?([^\s",]+)"?[ \t]*(,?)[ \t]*(.*)')
# With the symmetry `synthesis-costs`, Catagolue's numbers are costs from here up.
COSTS = 10**17


class Row(NamedTuple):
    line: int
    code: str
    name: str | None
    occurrences: int | None


def is_list(text: str) -> bool:
    first = re.search(r"(?m)^[ \t]*([^\s#].*)", text)
    return bool(first and _FIRST.match(first[1]))


def rows(text: str) -> Iterator[Row]:
    """After a code comes a comma and its count, or else its name."""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        code, comma, rest = row.groups() if (row := _ROW.fullmatch(line)) else (line, "", "")
        rest = rest[1:-1].replace('""', '"') if len(rest) > 1 and rest[0] == rest[-1] == '"' else rest
        if comma and re.fullmatch("[0-9]{1,30}", rest):
            yield Row(number, code, None, int(rest))
        elif code.lower() != "apgcode":
            yield Row(number, code, rest or None, None)


def census_of(file_name: str) -> tuple[str | None, str | None]:
    """The rule and symmetry, if the name of a census file has them as Catagolue's addresses do."""
    rule = re.search(r"(?<![a-z0-9])b[0-8]*s[0-8]*(?=$|[_.]|-(?![aceijknqrtwyz]+(?:[0-8_.-]|$)))", file_name.lower())
    symmetry = re.search(r"(?<![A-Za-z0-9])([CDGH][1248](?:_[+x]?[124]?)?|[1248]x[0-9]+)(?![A-Za-z0-9])", file_name)
    return rule and rule[0], symmetry and symmetry[1].rstrip("_")
